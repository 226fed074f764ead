# shellcheck shell=bash
# What the action reads from GitHub and posts to it. An event only says which commit to judge: a run may start late or
# run again, so all else comes from the API.
shopt -s inherit_errexit
api=repos/$GITHUB_REPOSITORY

refuse() {
  echo "assay: $1" >&2
  exit 2
}

event() { jq -r "$1 // empty" "$GITHUB_EVENT_PATH"; }

remote_git() { git -c credential.helper= -c 'credential.helper=!gh auth git-credential' "$@"; }

# GITHUB_SHA will not do: it is a trial merge, or the default branch.
event_head() {
  if [[ -n $(event .issue.pull_request) ]]; then
    gh api "$api/pulls/$(event .issue.number)" | jq -r .head.sha
  else
    event '.pull_request.head.sha // .merge_group.head_sha // .workflow_run.head_sha'
  fi
}

# The queue's commit holds its own entry and all those ahead of it.
queued_numbers() {
  # shellcheck disable=SC2016
  local query='query($owner: String!, $name: String!, $branch: String!, $endCursor: String) {
    repository(owner: $owner, name: $name) { mergeQueue(branch: $branch) { entries(first: 100, after: $endCursor) {
      nodes { position headCommit { oid } pullRequest { number } }
      pageInfo { hasNextPage endCursor } } } } }'
  gh api graphql --paginate --raw-field "query=$query" --raw-field "branch=$queue_branch" \
    --raw-field "owner=${GITHUB_REPOSITORY%/*}" --raw-field "name=${GITHUB_REPOSITORY#*/}" |
    jq -rs --arg head "$head" '
      [.[].data.repository.mergeQueue.entries.nodes[]?]
      | (map(select(.headCommit.oid == $head))[0] // ("assay: the merge queue does not list \($head)\n" | halt_error(2)))
        as $last
      | .[] | select(.position <= $last.position) | .pullRequest.number'
}

# The pull requests to judge, one to a line. A status belongs to a commit, so it speaks for every open pull request with
# that head. They are searched for, because a workflow_run event names none that comes from a fork.
pull_numbers() {
  if [[ -n $queue_branch ]]; then
    queued_numbers
  elif [[ $TASK != status && -n $(event .pull_request.number) ]]; then
    event .pull_request.number
  else
    gh api --paginate "$api/pulls?state=open&per_page=100" |
      jq -r --arg head "$head" '.[] | select(.head.sha == $head) | .number'
  fi
}

# approved COMMIT REVIEWS: whether someone who may push has approved this very commit, in their latest verdict.
approved() {
  local reviewer
  for reviewer in $(jq -rs --arg head "$1" '
    add | map(select(.user and .state != "COMMENTED" and .state != "PENDING")) | group_by(.user.login) | map(last)[]
    | select(.state == "APPROVED" and .commit_id == $head) | .user.login | @uri' <<<"$2"); do
    [[ $(gh api "$api/collaborators/$reviewer/permission" | jq -r .permission) =~ ^(admin|write)$ ]] && return 0
  done
  return 1
}

# read_pull NUMBER FOLDER: writes there all that a verdict depends on, and nothing that changes for other reasons.
read_pull() {
  local pull reviews comments commit=$head
  pull=$(gh api "$api/pulls/$1")
  reviews=$(gh api --paginate "$api/pulls/$1/reviews")
  comments=$(gh api --paginate "$api/issues/$1/comments")
  if [[ -n $queue_branch ]]; then commit=$(jq -r .head.sha <<<"$pull"); fi
  mkdir "$2"
  echo "$commit" >"$2/head"
  jq -r .base.ref <<<"$pull" >"$2/base"
  remote_git ls-remote "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "refs/heads/$(<"$2/base")" >"$2/tip"
  jq -r '.body // ""' <<<"$pull" >"$2/body"
  jq -r '.[].body // ""' <<<"$reviews$comments" >"$2/comments"
  if approved "$commit" "$reviews"; then touch "$2/approved"; fi
}

# read_pulls FOLDER: makes a folder in it for each pull request to judge, named by its number.
read_pulls() {
  local numbers number
  numbers=$(pull_numbers | sort -nu)
  rm -rf "$1"
  mkdir "$1"
  for number in $numbers; do read_pull "$number" "$1/$number"; done
}

# post_status STATE DESCRIPTION. Each project has a status of its own, and a shadow run cannot answer for a real one.
post_status() {
  local context=assay
  if [[ $DIRECTORY != . ]]; then context+=" ($DIRECTORY)"; fi
  if [[ $SHADOW == true ]]; then context+=" shadow"; fi
  gh api --silent --method POST "$api/statuses/$head" --raw-field "context=$context" --raw-field "state=$1" \
    --raw-field "description=$2" --raw-field "target_url=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
}

# Sets `head` and, in a merge queue, `queue_branch`.
choose_commit() {
  head=${HEAD_TO_JUDGE:-$(event_head)}
  [[ $head =~ ^[0-9a-f]{40,64}$ ]] || refuse "this event has no pull request"
  queue_branch=$(event .merge_group.base_ref)
  queue_branch=${queue_branch#refs/heads/}
}
