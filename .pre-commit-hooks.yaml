- id: decree-check
  name: decree check
  description: Check the form of the specs that a commit adds or edits.
  entry: decree check
  language: golang
  files: (?i)\.spec\.md$
  require_serial: true
  stages: [pre-commit]
- id: decree-gate
  name: decree gate
  description: Before a push, check the branch against its specs, as CI will.
  entry: decree check
  args: [--base, origin/main, --strict]
  language: golang
  pass_filenames: false
  always_run: true
  stages: [pre-push]
