- id: fumehood
  name: Fumehood
  description: Run this repository in a chamber full of fake credentials, and fail on what it does.
  language: python
  entry: fumehood scan
  args: [.]
  types: [] # The default passes over a commit that changes only links or submodules.
  pass_filenames: false
  require_serial: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
