name: decree
description: Check a pull request against its specs, and write a summary for the reviewer.
inputs:
  base:
    description: The branch or commit to compare with. The default is the target of the pull request or merge queue.
    default: ""
  strict:
    description: Whether a warning fails the job too, as true or false.
    default: "true"
  tests:
    description: Test reports, or folders of them, one on each line.
    default: ""
  tests-before:
    description: Reports of the new tests on the old code, one on each line.
    default: ""
  working-directory:
    description: The project's folder, where it is not the top of the repository. Reports are named from there.
    default: .
runs:
  using: composite
  steps:
    - id: go
      shell: bash
      run: command -v go >/dev/null || echo missing=true >>"$GITHUB_OUTPUT"
    - if: steps.go.outputs.missing
      uses: actions/setup-go@v7
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        STRICT: ${{ inputs.strict }}
        TESTS: ${{ inputs.tests }}
        TESTS_BEFORE: ${{ inputs.tests-before }}
      run: bash "$GITHUB_ACTION_PATH/action.sh"
