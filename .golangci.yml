version: "2"
linters:
  enable: [errorlint, misspell, unconvert, unparam, wastedassign]
  settings:
    errcheck:
      # Files that are written to have their Close checked where the data matters.
      exclude-functions:
        - (*os.File).Close
        - (*os.Root).Close
        - os.RemoveAll
        - (io.Closer).Close
        - (*io.PipeWriter).Close
    misspell:
      ignore-rules: [comands]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
