- id: jtrans-check
  name: jtrans check
  description: Fails when a generated pipeline is out of sync with its Jenkinsfile.
  entry: jtrans check
  language: python
  pass_filenames: false
  always_run: true
