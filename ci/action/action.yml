name: assay
description: Checks that the evidence in a pull request's body speaks for its head, and that no gate was loosened.

inputs:
  task:
    description: "`verify` runs verify and audit, and needs a read-only token. `labels` sets the GPU labels."
    default: verify
  shadow:
    description: "`true` reports without failing."
    default: "false"
  directory:
    description: The folder of the repository that holds assay.toml.
    default: .
  assay:
    description: The path of an assay binary. Without it, one is built from this action's own sources.
    default: ""
  token:
    description: The token for the GitHub API and for fetching commits.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Build assay
      if: inputs.assay == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install"'

    # The pull request's commits are fetched and never checked out. Its body goes from the API to a file.
    - name: Check the pull request
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        ASSAY: ${{ inputs.assay }}
        TASK: ${{ inputs.task }}
        SHADOW: ${{ inputs.shadow }}
        DIRECTORY: ${{ inputs.directory }}
      run: '"$GITHUB_ACTION_PATH/check"'
