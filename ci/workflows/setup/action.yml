name: Set up assay
description: Builds assay, without its probes, from this action's own sources, and puts it on the PATH.

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        "$GITHUB_ACTION_PATH/../../action/install"
        echo "$RUNNER_TEMP/assay-build/bin" >>"$GITHUB_PATH"
