# Copy to .github/workflows/, and name the repository and commit that you take assay from.
name: assay verify
on:
  pull_request:
    types: [opened, edited, reopened, synchronize]
  pull_request_review:
    types: [submitted, edited, dismissed]

permissions:
  contents: read
  pull-requests: read

jobs:
  verify:
    runs-on: ubuntu-24.04
    steps:
      - uses: OWNER/assay/ci/action@COMMIT
