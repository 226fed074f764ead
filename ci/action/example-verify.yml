# Copy to .github/workflows/ with example-events.yml. Name your default branch, and the repository and commit that you
# take assay from. Require the status `assay`, and none of these jobs.
# The job `post` can write, also for a fork: never add a step that checks out or runs the pull request's code.
name: assay verify
on:
  workflow_run:
    workflows: [assay events]
    types: [completed]
  issue_comment:
    types: [created, edited, deleted]
  merge_group:
    types: [checks_requested]
  push:
    branches: [main] # And every other branch that requires the status.
  schedule:
    - cron: "43 4 * * 1,4"

permissions: {}

jobs:
  post:
    if: >-
      github.event_name == 'workflow_run' || github.event_name == 'merge_group' || github.event_name == 'push' ||
      (github.event.issue.pull_request &&
      (contains(github.event.comment.body, 'assay-receipt') || contains(github.event.changes.body.from, 'assay-receipt')))
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pull-requests: read
      statuses: write
    concurrency: assay-status-${{ github.event.workflow_run.head_sha || github.event.issue.number || github.sha }}
    steps:
      - uses: OWNER/assay/ci/action@COMMIT
        with:
          task: status

  # A run that a fork or a comment starts can read the default branch's cache, but only a push or this job can
  # fill it. An entry that is not read for a week is dropped.
  cache:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-24.04
    steps:
      - uses: OWNER/assay/ci/action@COMMIT
        with:
          task: install
