# Copy to .github/workflows/. Name your lanes in both matrices, and the repository and commit that you take assay from.
# Each GPU runner has its lane's name as a label, and assay on its PATH. The branch assay-history must exist.
name: assay nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# One night at a time, so that every shard reads the same history.
concurrency: assay-nightly

defaults:
  run:
    shell: bash

jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        lane: [sm80, sm90]
        shard: [1, 2]
        shards: [2]
    runs-on: [self-hosted, "${{ matrix.lane }}"]
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with: { path: project, persist-credentials: false }
      - uses: actions/checkout@v4
        with: { path: history, ref: assay-history, persist-credentials: false }
      - name: Run the shard
        working-directory: project
        env:
          LANE: ${{ matrix.lane }}
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ matrix.shards }}
        # With exec, the signal that cancels the job reaches assay.
        run: |
          exec assay nightly "$LANE" --shard "$SHARD/$SHARDS" --run-id "$GITHUB_RUN_ID" --times ../history \
            --out "$RUNNER_TEMP/shards/$LANE-$SHARD.jsonl"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard@${{ matrix.lane }}@${{ matrix.shard }}
          path: ${{ runner.temp }}/shards
          overwrite: true

  merge:
    needs: shard
    if: always()
    strategy:
      fail-fast: false
      max-parallel: 1 # Each pushes to the same branch.
      matrix:
        lane: [sm80, sm90]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: OWNER/assay/ci/workflows/setup@COMMIT
      - uses: actions/checkout@v4
        with: { path: project, persist-credentials: false }
      - uses: actions/checkout@v4
        with: { path: history, ref: assay-history }
      - uses: actions/download-artifact@v4
        with:
          pattern: shard@${{ matrix.lane }}@*
          path: shards
      - name: Merge the shards
        if: always()
        working-directory: project
        env:
          LANE: ${{ matrix.lane }}
        run: assay merge ../shards --lane "$LANE" --run-id "$GITHUB_RUN_ID" --keep ../history
      - name: Keep the records
        if: always()
        working-directory: history
        env:
          LANE: ${{ matrix.lane }}
        run: |
          git add --all
          git -c user.name=assay -c user.email=assay@example.invalid commit --quiet -m "$LANE, run $GITHUB_RUN_ID"
          git push --quiet origin HEAD:assay-history

  history:
    needs: merge
    if: always()
    runs-on: ubuntu-24.04
    steps:
      - uses: OWNER/assay/ci/workflows/setup@COMMIT
      - uses: actions/checkout@v4
        with: { path: project, persist-credentials: false }
      - uses: actions/checkout@v4
        with: { path: history, ref: assay-history, persist-credentials: false }
      - name: Check that every lane has measured lately
        working-directory: project
        run: assay history ../history
