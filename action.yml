name: donegate verify
description: Judge a change by what its tests show, and say whether it is proven.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: >-
      The branch, tag or commit to compare with. Default: a pull request's base; on the default branch, its state
      before the push; on any other branch, the default branch.
    default: ""
  head:
    description: >-
      The commit to judge. Default: the commit that started the workflow, which for a pull request is its merge into
      the base.
    default: ""
  test:
    description: "The test command. Default: the one that the base configures or implies."
    default: ""
  may-change:
    description: Globs of the tests or settings that the change rightly outdates, one a line.
    default: ""
  require-proof:
    description: Whether to fail unless a test goes from red to green (true or false).
    default: "false"
  task:
    description: >-
      Also prove the change against a task, with the agent that the settings name. `pull-request` takes the pull
      request's title and text. `issue` takes the issues that it closes, or its own text if there are none. Anything
      else is the task itself.
    default: ""
  config:
    description: A file of settings to use in place of the base's donegate.toml.
    default: ""
  working-directory:
    description: The folder of the checkout, where actions/checkout was given a `path`.
    default: "."

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false # The project's tests keep the job's own Python.

    - id: install
      name: Install donegate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SOURCE: ${{ github.action_path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/donegate"
        "$RUNNER_TEMP/donegate/bin/python" -I -m pip install --quiet --disable-pip-version-check "$SOURCE"

    # A step of its own, so that the change's tests do not get the token.
    - id: task
      name: Read the task
      if: inputs.task != ''
      shell: bash
      env:
        INPUT_TASK: ${{ inputs.task }}
        PULL_NUMBER: ${{ github.event.pull_request.number }}
        PULL_TITLE: ${{ github.event.pull_request.title }}
        PULL_BODY: ${{ github.event.pull_request.body }}
        GH_TOKEN: ${{ github.token }}
        GH_REPO: ${{ github.repository }}
      run: |
        if [[ $GITHUB_SERVER_URL ]]; then # Else gh would ask github.com, on an Enterprise server too.
          export GH_HOST=${GITHUB_SERVER_URL#*://} GH_ENTERPRISE_TOKEN=$GH_TOKEN
        fi
        text=
        if [[ $INPUT_TASK =~ ^#([0-9]+)$ ]]; then
          text=$(gh api "repos/{owner}/{repo}/issues/${BASH_REMATCH[1]}" --jq '.title + "\n\n" + (.body // "")')
        elif [[ $INPUT_TASK != pull-request && $INPUT_TASK != issue ]]; then
          text=$INPUT_TASK
        elif [[ -z $PULL_NUMBER ]]; then
          echo "::notice title=donegate::This is no pull request, so there is no task to prove the change against."
        else
          if [[ $INPUT_TASK == issue ]]; then
            # shellcheck disable=SC2016
            query='query($owner: String!, $repo: String!, $number: Int!) { repository(owner: $owner, name: $repo) {
              pullRequest(number: $number) { closingIssuesReferences(first: 20) { nodes { title body } } } } }'
            text=$(gh api graphql -f query="$query" -F owner='{owner}' -F repo='{repo}' -F number="$PULL_NUMBER" \
              --jq '.data.repository.pullRequest.closingIssuesReferences.nodes[] | .title + "\n\n" + .body + "\n"')
          fi
          text=${text:-$PULL_TITLE$'\n\n'$PULL_BODY}
        fi
        printf %s "$text" >"$RUNNER_TEMP/donegate-task.md"

    - id: verify
      name: Verify the change
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_HEAD: ${{ inputs.head }}
        INPUT_TEST: ${{ inputs.test }}
        INPUT_MAY_CHANGE: ${{ inputs.may-change }}
        INPUT_REQUIRE_PROOF: ${{ inputs.require-proof }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_CONFIG: ${{ inputs.config }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        EVENT_HEAD: ${{ github.event.pull_request.head.sha || github.sha }}
        EVENT_COMMIT: ${{ github.sha }}
        EVENT_BEFORE: ${{ github.event.before }}
        EVENT_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        refuse() {
          local message=${1//%/%25}
          echo "::error title=donegate::${message//[$'\r\n']/ }" >&2
          exit 2
        }
        commit_id() { git rev-parse --verify --quiet --end-of-options "$1^{commit}"; }
        find_commit() {
          commit_id "$1" || commit_id "origin/$1" ||
            { git fetch --quiet --no-tags -- origin "$1" && commit_id FETCH_HEAD; }
        }
        full_history="Give actions/checkout 'fetch-depth: 0'."

        options=(--format github --summary "$GITHUB_STEP_SUMMARY")
        if [[ $INPUT_TEST ]]; then options+=("--test=$INPUT_TEST"); fi
        if [[ $INPUT_CONFIG ]]; then options+=("--config=$INPUT_CONFIG"); fi
        proof=()
        if [[ $INPUT_TASK && -s $RUNNER_TEMP/donegate-task.md ]]; then
          proof+=("--task-file=$RUNNER_TEMP/donegate-task.md" "--save-checks=$RUNNER_TEMP/donegate-checks.patch")
        fi
        while read -r glob; do
          if [[ $glob ]]; then options+=("--may-change=$glob"); fi
        done <<<"$INPUT_MAY_CHANGE"
        case $INPUT_REQUIRE_PROOF in
          true) proof+=(--require-proof) ;;
          false | "") ;;
          *) refuse "require-proof is '$INPUT_REQUIRE_PROOF'. Make it true or false." ;;
        esac
        if [[ $GITHUB_EVENT_NAME == pull_request_target && -z $INPUT_HEAD ]]; then
          refuse "On pull_request_target, a fork's tests would run with your secrets. Use pull_request."
        fi

        shallow=$(git rev-parse --is-shallow-repository) ||
          refuse "There is no checkout here. Run actions/checkout first, and give its path as working-directory."
        if [[ $shallow == true ]]; then
          git fetch --quiet --no-tags --unshallow origin ||
            refuse "The checkout is shallow, and its history cannot be fetched. $full_history"
        fi

        name=${INPUT_HEAD:-$EVENT_HEAD}
        head=$(find_commit "$name") || refuse "The head, $name, is not in this repository. Check its name. $full_history"

        name=${INPUT_BASE:-$EVENT_BASE}
        # A branch is judged as a whole. Otherwise any further push would hide what an earlier one broke.
        if [[ -z $name && $EVENT_DEFAULT_BRANCH && $GITHUB_REF != "refs/heads/$EVENT_DEFAULT_BRANCH" ]]; then
          name=$EVENT_DEFAULT_BRANCH
        fi
        if [[ $name ]]; then
          base=$(find_commit "$name") || refuse "The base, $name, is not in this repository. Check its name. $full_history"
        elif [[ $EVENT_BEFORE == *[!0]* ]] && base=$(find_commit "$EVENT_BEFORE"); then
          :
        elif base=$(commit_id "$head^"); then
          echo "::notice title=donegate::No earlier state of this branch is known, so only its last commit is judged."
        else
          base=$head
          echo "::notice title=donegate::This is the first commit, so there is nothing to compare it with."
        fi

        # A long value in the environment is taken for a secret, and GitHub's merge has these in its message.
        export -n INPUT_BASE INPUT_HEAD EVENT_BASE EVENT_HEAD EVENT_COMMIT EVENT_BEFORE
        # actions/checkout fetches no notes. Most repositories have none of these.
        git fetch --quiet --no-tags origin refs/notes/donegate:refs/notes/donegate 2>/dev/null || true
        verify() { "$RUNNER_TEMP/donegate/bin/donegate" verify "$@" "${options[@]}"; }

        # What would land is the merge, which is more than the head once the base has moved on.
        if [[ -z $INPUT_HEAD && $GITHUB_EVENT_NAME == pull_request* && $EVENT_COMMIT != "$head" ]] &&
          merge=$(find_commit "$EVENT_COMMIT") && [[ $(commit_id "$merge^2") == "$head" ]]; then
          if [[ -z $INPUT_BASE ]]; then base=$(commit_id "$merge^1"); fi # The event's may be older.
          if git merge-base --is-ancestor "$merge^1" "$head"; then
            :
          elif git notes --ref=donegate list "$head" &>/dev/null; then
            verify "$base..$merge" # The proof comes from the head, since a receipt belongs to one exact commit.
          else
            head=$merge
          fi
        fi
        verify "$base..$head" ${proof[@]+"${proof[@]}"}
