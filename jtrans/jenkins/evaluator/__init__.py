"""The partial evaluator of Groovy. It knows Jenkins only through `jtrans.jenkins.host.Runtime`."""
