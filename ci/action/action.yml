name: assay
description: Checks that the evidence in a pull request's body speaks for its head, and that no gate was loosened.

inputs:
  task:
    description: >-
      `status` runs verify and audit, and posts their verdict as a commit status. `verify` makes it the step's own
      result, and needs a read-only token. `labels` sets the GPU labels. `install` puts assay on the PATH.
    default: verify
  shadow:
    description: "`true` reports without failing."
    default: "false"
  directory:
    description: The folder of the repository that holds assay.toml.
    default: .
  assay:
    description: The path of an assay binary. Without it, one is built from this action's own sources, and cached.
    default: ""
  token:
    description: The token for the GitHub API and for fetching commits.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    # This comes first, so that a run which is cancelled or cannot build leaves no earlier pass standing.
    - name: Withdraw the last verdict
      if: inputs.task == 'status'
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        TASK: ${{ inputs.task }}
        SHADOW: ${{ inputs.shadow }}
        DIRECTORY: ${{ inputs.directory }}
      run: '"$GITHUB_ACTION_PATH/each-head" withdraw'

    - name: Choose the cache entry
      id: entry
      if: inputs.assay == ''
      shell: bash
      env:
        TASK: ${{ inputs.task }}
      run: '"$GITHUB_ACTION_PATH/cache-key" >>"$GITHUB_OUTPUT"'

    - name: Restore assay
      id: restore
      if: steps.entry.outputs.key != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.entry.outputs.key }}
        path: ${{ runner.temp }}/assay-build

    - name: Build assay, unless the cached one starts
      if: inputs.assay == ''
      shell: bash
      env:
        RESTORED: ${{ steps.restore.outputs.cache-hit }}
      run: |
        if [[ $RESTORED != true ]] || ! "$RUNNER_TEMP/assay-build/bin/assay" --version; then
          "$GITHUB_ACTION_PATH/install"
        fi

    # It is saved now and not when the job ends: a verdict may fail the job, and a later step may alter the program.
    - name: Save assay
      if: steps.entry.outputs.key != '' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.entry.outputs.key }}
        path: ${{ runner.temp }}/assay-build

    - name: Put assay on the PATH
      if: inputs.task == 'install'
      shell: bash
      env:
        ASSAY: ${{ inputs.assay }}
      run: |
        assay=$(realpath -es "${ASSAY:-$RUNNER_TEMP/assay-build/bin/assay}")
        dirname "$assay" >>"$GITHUB_PATH"

    # The pull request's commits are fetched and never checked out. Its body goes from the API to a file.
    - name: Check the pull request
      if: inputs.task != 'install'
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        ASSAY: ${{ inputs.assay }}
        TASK: ${{ inputs.task }}
        SHADOW: ${{ inputs.shadow }}
        DIRECTORY: ${{ inputs.directory }}
      run: '"$GITHUB_ACTION_PATH/each-head" check'
