# Copy to .github/workflows/ with example-events.yml, and name the same commit of assay as in example-verify.yml.
# This job can write, also for a fork: never add a step that checks out or runs the pull request's code.
name: assay labels
on:
  workflow_run:
    workflows: [assay events]
    types: [completed]

permissions:
  contents: read
  pull-requests: write
  issues: write # Only to create needs-gpu and gpu-evidence. Remove it once both exist.

jobs:
  labels:
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-24.04
    concurrency: assay-labels-${{ github.event.workflow_run.head_sha }}
    steps:
      - uses: OWNER/assay/ci/action@COMMIT
        with:
          task: labels
