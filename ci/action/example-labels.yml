# Copy to .github/workflows/, and name the repository and commit that you take assay from.
# This job can write, also for a fork: never add a step that checks out or runs the pull request's code.
name: assay labels
on:
  pull_request_target:
    types: [opened, edited, reopened, synchronize]

permissions:
  contents: read
  pull-requests: write

concurrency: assay-labels-${{ github.event.pull_request.number }}

jobs:
  labels:
    runs-on: ubuntu-24.04
    steps:
      - uses: OWNER/assay/ci/action@COMMIT
        with:
          task: labels
