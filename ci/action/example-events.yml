# Copy to .github/workflows/, and keep its name. Its end starts the other assay workflows, which GitHub reads from the
# default branch and lets write, also for a fork. Do not require this job: it always passes.
name: assay events
on:
  pull_request:
    types: [opened, edited, reopened, synchronize, closed]
  pull_request_review:
    types: [submitted, edited, dismissed]

permissions: {}

jobs:
  signal:
    runs-on: ubuntu-24.04
    steps:
      - run: "true"
