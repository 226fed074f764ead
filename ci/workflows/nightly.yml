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
      - uses: actions/checkout@v7
        with: { path: project, persist-credentials: false }
      - uses: actions/checkout@v7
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
        uses: actions/upload-artifact@v7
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
      - uses: OWNER/assay/ci/action@COMMIT
        with: { task: install }
      - uses: actions/checkout@v7
        with: { path: project, persist-credentials: false }
      - uses: actions/checkout@v7
        with: { path: history, ref: assay-history }
      - uses: actions/download-artifact@v8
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
    outputs:
      failures: ${{ steps.new.outputs.failures }}
    steps:
      - uses: OWNER/assay/ci/action@COMMIT
        with: { task: install }
      - uses: actions/checkout@v7
        with: { path: project, persist-credentials: false }
      - uses: actions/checkout@v7
        with: { path: history, ref: assay-history, persist-credentials: false }
      - name: Check that every lane has measured lately
        working-directory: project
        run: assay history ../history --out "$RUNNER_TEMP/history.jsonl"
      # At most four for each lane. The gates take turns, and a gate's tests are bisected in its place.
      - name: Choose the new failures to bisect
        id: new
        if: always()
        working-directory: project
        run: |
          jq --raw-output --slurp '
            def tests_or_gate: map(select(.test != "")) as $tests | if $tests == [] then . else $tests end;
            map(select(.kind == "failing_since" and .new and .onset == "between_commits" and .lane != ""))
            | group_by(.lane)
            | map(group_by(.gate) | map(tests_or_gate) | transpose | flatten | map(values) | .[:4])
            | flatten | map({lane, gate, test, good, bad})
            | select(. != []) | "failures=" + tojson
          ' "$RUNNER_TEMP/history.jsonl" >>"$GITHUB_OUTPUT"

  bisect:
    name: bisect ${{ matrix.gate }} on ${{ matrix.lane }}
    needs: history
    if: ${{ !cancelled() && needs.history.outputs.failures }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.history.outputs.failures) }}
    runs-on: [self-hosted, "${{ matrix.lane }}"]
    timeout-minutes: 70
    # Names reach the scripts only as variables.
    env:
      GATE: ${{ matrix.gate }}
      TEST: ${{ matrix.test }}
      GOOD: ${{ matrix.good }}
      BAD: ${{ matrix.bad }}
    steps:
      - uses: actions/checkout@v7
        with: { path: project, persist-credentials: false, fetch-depth: 0 }
      - name: Find the first bad commit
        timeout-minutes: 60
        working-directory: project
        run: |
          exec assay bisect "$GATE" --good "$GOOD" --bad "$BAD" ${TEST:+"--test=$TEST"} \
            --out "$RUNNER_TEMP/bisect.jsonl"
      - name: Show the result
        if: always()
        working-directory: project
        # Indented lines are code to Markdown, so a name stays text.
        run: |
          result=$(grep -s '^{"kind":"bisect_result"' "$RUNNER_TEMP/bisect.jsonl" || true)
          named='"commit":"([0-9a-f]+)"'
          {
            if [[ $result =~ $named ]]; then
              echo "The first bad commit is ${BASH_REMATCH[1]}."
            elif [[ -n $result ]]; then
              echo "No single commit was found between $GOOD and $BAD. The record says what is known."
            else
              echo "The search between $GOOD and $BAD did not finish. The job's log says why."
            fi
            echo
            printf '%s\n' "$GATE" "$TEST" "$result" | tr -d '\r' | sed 's/^/    /'
          } >>"$GITHUB_STEP_SUMMARY"
