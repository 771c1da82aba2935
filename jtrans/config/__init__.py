"""The settings of `jtrans.yml`."""
