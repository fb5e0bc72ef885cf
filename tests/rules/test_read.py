import json
from pathlib import Path

import pytest

from donegate.config import load_config
from donegate.core.push_verdict import forbids_force, push_verdict
from donegate.core.rules import Rule
from donegate.reports.rules import rules_summary
from donegate.rules import read_rules
from tests.support.repos import write_files

PROMOTION = """
    on:
      push:
        branches: [dev]
    jobs:
      gate:
        runs-on: ubuntu-latest
        steps:
          - run: make test
          - run: git push origin HEAD:main
    """
HOOK = """
    #!/bin/sh
    while read -r _ _ ref _; do
      if [ "$ref" = refs/heads/main ]; then echo "main is protected"; exit 1; fi
    done
    """
AUTO = {"donegate.toml": '[run]\npush = "auto"\n'}
ONLY_MAIN = {"donegate.toml": '[rules]\npush_branch = "main"\n'}
LIFTED = {"donegate.toml": '[run]\npush = "auto"\n[rules]\nnever_push = []\n'}
PUSHED = 'push main to origin (push = "auto")'
UNPERMITTED = "push with consent: no setting in donegate.toml permits a push of topic"


@pytest.fixture
def rules_of(make_repo):
    def read(files=None, *git, remotes=("origin",)):
        repo = make_repo({"README.md": "Hello\n"})
        repo.write(files or {})
        for remote in remotes:
            repo.git("remote", "add", remote, f"git@forge.invalid:acme-labs/{remote}.git")
        for command in git:
            repo.git(*command.split())
        return read_rules(repo.path, load_config(repo.path))

    return read


@pytest.mark.parametrize(
    ("files", "git", "verdict"),
    [
        ({}, [], "push with consent: main is the default branch"),
        ({}, ["switch -c topic"], UNPERMITTED),
        ({}, ["switch --detach"], "no push: HEAD is detached, and no branch is guessed"),
        ({}, ["branch -m shipping"], "push with consent: shipping is the default branch"),
        ({}, ["remote remove origin"], "no push: there is no remote"),
        (AUTO, [], PUSHED),
        (AUTO, ["remote rename origin hub"], 'push main to hub (push = "auto")'),
        (AUTO, ["remote add mine x", "config remote.pushDefault mine"], 'push main to mine (push = "auto")'),
        (AUTO, ["remote rename origin a", "remote add b x"], "no push: set `remote` under [rules] to one of a, b"),
        (AUTO, ["update-ref refs/remotes/origin/staging HEAD"],
         "push with consent: main looks like production, since staging exists"),
        ({"donegate.toml": '[run]\npush = "never"\n', "CLAUDE.md": "Push to main."}, [],
         'no push: push = "never" (donegate.toml)'),
        ({"CLAUDE.md": "# Git\n\nPush to main.\n"}, [], "push with consent: main is the default branch"),
        ({"CLAUDE.md": "Push to main.", "AGENTS.md": "Never push main."}, [],
         "no push: main is never pushed (AGENTS.md:1)"),
        ({"AGENTS.md": "Always push to `topic`."}, ["switch -c topic"], UNPERMITTED),
        ({".claude/settings.json": '{"permissions": {"allow": ["Bash(git push *)"]}}'}, ["switch -c topic"],
         UNPERMITTED),
        ({"donegate.toml": '[rules]\nremote = "origin"\n'}, ["switch -c topic"], UNPERMITTED),
        ({"donegate.toml": "[deliver]\npull_request = true\n"}, ["switch -c topic"],
         "push topic to origin (pull_request = true)"),
        ({**AUTO, "AGENTS.md": "Only push to dev."}, ["switch -c topic"],
         "push with consent: a push of topic needs your word (AGENTS.md:1)"),
        ({**AUTO, "AGENTS.md": "Only push to dev or main."}, [], PUSHED),
        ({**ONLY_MAIN, "CLAUDE.md": "Never push."}, ["switch -c topic"],
         "no push: nothing is ever pushed (CLAUDE.md:1)"),
        ({**AUTO, "../CLAUDE.md": "Ask before pushing."}, [],
         "push with consent: a push of main needs your word (ABOVE/CLAUDE.md:1)"),
        ({**AUTO, ".claude/settings.local.json": '{"permissions": {"deny": "Bash"}}'}, [],
         "push with consent: a push of main needs your word (.claude/settings.local.json, which is unreadable)"),
        ({**AUTO, "CLAUDE.md": "@docs/git.md\n", "docs/git.md": "@../CLAUDE.md\n\nNever push.\n"}, [],
         "no push: nothing is ever pushed (docs/git.md:3)"),
        ({**AUTO, "CLAUDE.md": "# Git\r\n\r\nNever push main.\r\n".encode("utf-16")}, [],
         "no push: main is never pushed (CLAUDE.md:3)"),
        ({**AUTO, "CLAUDE.md": b"\x00\x01\x02"}, [],
         "push with consent: a push of main needs your word (CLAUDE.md, which is unreadable)"),
        ({"donegate.toml": '[rules]\npush_branch = "main"\n', "CLAUDE.md": "Never push."}, [],
         "push main to origin (donegate.toml)"),
        ({"donegate.toml": '[rules]\nnever_push = ["wip/*"]\n'}, ["switch -c wip/a"],
         "no push: wip/a is never pushed (donegate.toml)"),
        ({"donegate.toml": "[rules]\nnever_push = []\n", "CLAUDE.md": "Never push."}, ["switch -c topic"],
         UNPERMITTED),
        ({**AUTO, ".github/workflows/gate.yml": PROMOTION}, [],
         "no push: main is never pushed (.github/workflows/gate.yml:9)"),
        ({".github/workflows/gate.yml": PROMOTION}, ["switch -c dev"],
         UNPERMITTED.replace("topic", "dev")),
        ({**AUTO, ".github/workflows/bump.yml": PROMOTION.replace("[dev]", "[main]")}, [],
         PUSHED),
        ({**AUTO, ".github/workflows/odd.yml": "on: [\n git push origin main\n"}, [],
         "push with consent: a push of main needs your word (.github/workflows/odd.yml)"),
        ({**AUTO, ".git/hooks/pre-push": HOOK}, [], "no push: main is never pushed (.git/hooks/pre-push:3)"),
        ({**AUTO, ".husky/pre-push": "# not for main\nnpm test || exit 1\n"}, [],
         PUSHED),
        ({**AUTO, ".pre-commit-config.yaml": "repos:\n- hooks:\n  - id: no-commit-to-branch\n"}, [],
         "no push: main is never pushed (.pre-commit-config.yaml:3)"),
    ],
)  # fmt: skip
def test_the_push_rule_names_its_source(rules_of, files, git, verdict, tmp_path):
    rules = rules_of(files, *git)
    assert str(push_verdict(rules, rules.branch)) == verdict.replace("ABOVE", str(tmp_path))


def settings(kind, *rules):
    return json.dumps({"permissions": {kind: rules}})


DENYING = ["Bash", "Bash(*)", "*", "Bash(git:*)", "Bash(git *)", "Bash(git push)", "Bash(git push:*)"]
DENYING += ["Bash(git push *)", "Bash(git push*)", "Bash(* push *)", "Bash(git * main)", "Bash(git push origin main)"]
DENYING += ["Bash(git push origin main:*)", "Bash(git push * HEAD:main)", "Bash(git push -u origin main)"]
DENYING += ["Bash(git\u00a0push:*)", " Bash(git  push *)"]
OTHERS = ["Bash(git push --force:*)", "Bash(git push -f*)", "Bash(git push * --force)", "Bash(git push origin dev)"]
OTHERS += ["Bash(git pus *)", "Bash(git)", "Bash(git:* push)", "Bash(git push origin :*)", "Bash(git pus[h])"]
OTHERS += ["Bash(git push upstream *)", "Read(*)", "Bash(git push * +*)", "Bash(git push origin mai?)"]


@pytest.mark.parametrize("rule", DENYING + OTHERS)
def test_a_deny_rule_bans_the_pushes_that_it_covers(rules_of, rule):
    rules = rules_of({**AUTO, ".claude/settings.json": settings("deny", rule)})
    assert push_verdict(rules, "main").action == ("never" if rule in DENYING else "push")


@pytest.mark.parametrize(
    ("home", "project", "actions"),
    [
        ({}, {"CLAUDE.md": "Never push."}, ["never", "push", "push"]),
        ({}, {".claude/settings.local.json": settings("deny", "Bash(git push:*)")}, ["never", "never", "push"]),
        ({}, {".claude/settings.json": settings("ask", "Bash(git push:*)")}, ["ask", "ask", "push"]),
        ({}, {".claude/settings.json": settings("ask", "Bash")}, ["push", "push", "push"]),
        ({".claude/settings.json": settings("deny", "Bash(git push *)")}, {}, ["never", "never", "push"]),
        ({".claude/CLAUDE.md": "Never push."}, {}, ["never", "never", "push"]),
        ({".claude/CLAUDE.md": "@~/git.md", "git.md": "Never push."}, {}, ["never", "never", "push"]),
        ({".claude/rules/a/git.md": "Never push main."}, {}, ["never", "never", "push"]),
        ({".codex/AGENTS.md": "Ask before pushing."}, {}, ["ask", "ask", "push"]),
        ({"git.md": "Never push."}, {"CLAUDE.md": "@~/git.md"}, ["never", "push", "push"]),
    ],
)
def test_which_setting_lifts_which_ban(rules_of, tmp_path, home, project, actions):
    write_files(Path.home(), home)
    rules_of(project)
    root, found = tmp_path / "project", []
    for config in (AUTO, ONLY_MAIN, LIFTED):
        write_files(root, config)
        found.append(push_verdict(read_rules(root, load_config(root)), "main").action)
    assert found == actions


@pytest.mark.parametrize(
    ("command", "rule", "is_banned"),
    [
        ("./deploy.sh", "Bash(./deploy.sh)", True),
        ("./deploy.sh prod", "Bash(./deploy.sh:*)", True),
        ("./deploy.sh staging", "Bash(./deploy.sh prod*)", False),
        ("make build && ENV=prod timeout 60 ./deploy.sh | tee log", "Bash(./deploy.sh)", True),
        ("bash scripts/ship.sh now", "Bash(./scripts/ship.sh *)", True),
        ("cd web\nnpm run deploy", "Bash(*deploy*)", True),
        ("ssh box 'up -d'", "Bash(ssh box 'up -d')", True),
        ("docker rm old; docker run new", "Bash(rm *)", False),
    ],
)
def test_a_deny_rule_covers_each_command_of_the_deploy(rules_of, command, rule, is_banned):
    write_files(Path.home(), {".claude/settings.json": settings("deny", rule)})
    rules = rules_of({"donegate.toml": f"[rules]\ndeploy = {json.dumps(command)}\n"})
    assert (rules.deploy_ban is not None) == is_banned


@pytest.mark.parametrize(
    ("orgs", "remotes", "is_client"),
    [
        (None, ["origin"], True),
        ('["other"]', [], True),
        ('["other"]', ["upstream"], True),
        ('["ACME-labs"]', ["origin"], True),
        ('["forge.invalid/acme-labs"]', ["origin"], True),
        ('["other", "acm"]', ["origin"], False),
        ("[]", ["origin"], False),
    ],
)
def test_only_an_origin_that_is_known_to_be_no_clients_is_open_to_the_fast_tier(rules_of, orgs, remotes, is_client):
    rules = rules_of({"donegate.toml": f"[run]\nclient_orgs = {orgs}\n"} if orgs else {}, remotes=remotes)
    assert (rules.client is not None) == is_client


def test_conventions_come_from_the_settings_and_then_from_the_instructions(rules_of):
    instructions = """
        Reply in German.
        - Use Conventional Commits.
        - Give each commit a deep review.
        - Client docs: not in English, but in French.

        <!-- loopit: no fast tier -->
        """
    rules = rules_of({"AGENTS.md": instructions, "compose.yaml": "", "donegate.toml": '[rules]\nreview = "normal"\n'})
    assert rules.commit_style == Rule("conventional", "AGENTS.md:2")
    assert rules.review == Rule("normal", "donegate.toml")
    assert rules.note_language == Rule("French", "AGENTS.md:4")
    assert (rules.no_fast_tier.source, rules.compose.value) == ("AGENTS.md:6", "compose.yaml")
    assert rules_summary(rules) == (
        "push with consent: main is the default branch · commits conventional (AGENTS.md:2)"
        " · review normal (donegate.toml) · change notes French (AGENTS.md:4)"
    )


def test_a_convention_that_is_refused_is_not_taken_up(tmp_path):
    (tmp_path / "CLAUDE.md").write_text("We don't use conventional commits. No need for a deep review. Reply in Thai.")
    rules = read_rules(tmp_path, load_config(tmp_path))
    assert (rules.commit_style.value, rules.review.value, rules.note_language.value) == ("plain", "normal", "English")


@pytest.mark.parametrize(
    ("text", "guessed"),
    [
        ("## Deploy\n\n```sh\n# to the shop\n$ ./ship.sh --prod\n```", "./ship.sh --prod"),
        ("## Deployment\n\nRun `make deploy`. It reads `deploy.toml`.", "make deploy"),
        ("## Build\n\nAfter pushing, run `eas build -p ios`.", "eas build -p ios"),
        ("## Release\n\nChanges reach users only through a build:\n\n    make apk", "make apk"),
        ("After each push, run `./publish.sh`.", "./publish.sh"),
        ("To deploy, run `fly deploy`.", "fly deploy"),
        ("## Build\n\nRun `npm run build`.", None),
        ("## Release\n\nRun `npm publish`.", None),
        ("After merging, run `npm install` before you build.", None),
        ("## Deploy\n\nIt is automatic: CI runs `make deploy`.", None),
        ("## Commands\n\n- `npm run deploy` - to the edge", "npm run deploy"),
        ("## Deploy\n\nRun `make deploy`, only when asked.", "make deploy"),
        ("## Deploy\n\nRun `make deploy`.\n\n## Safety\n\nNever deploy by yourself.", "make deploy"),
        ("## Deploy\n\n```\nmake deploy-staging\nmake deploy-prod\n```", "make deploy-staging"),
        ("## Deploy\n\n```\n./deploy.sh <environment>\n```", "./deploy.sh <environment>"),
        ("## Deploy\n\nCheck the logs with `fly logs`.", None),
        ("## Deploy\n\n```\nAPI_URL=https://shop.invalid\n```", None),
    ],
)
def test_a_deploy_in_prose_is_only_suggested(tmp_path, text, guessed):
    (tmp_path / "CLAUDE.md").write_text(text)
    rules = read_rules(tmp_path, load_config(tmp_path))
    assert (rules.deploy, rules.deploy_guess and rules.deploy_guess.value) == (None, guessed)


def test_a_tell_tale_file_is_a_guess_that_the_settings_can_silence(tmp_path):
    (tmp_path / "eas.json").write_text("{}")
    assert read_rules(tmp_path, load_config(tmp_path)).deploy_guess == Rule("eas build", "eas.json")
    (tmp_path / "donegate.toml").write_text('[rules]\ndeploy = ""\n')
    rules = read_rules(tmp_path, load_config(tmp_path))
    assert (rules.deploy, rules.deploy_guess) == (None, None)


@pytest.mark.parametrize(
    ("files", "is_forbidden"),
    [
        ({"CLAUDE.md": "Never force-push.\n"}, True),
        ({"AGENTS.md": "Do not run `git push --force`.\n"}, True),
        ({".claude/settings.json": json.dumps({"permissions": {"deny": ["Bash(git push --force:*)"]}})}, True),
        ({"CLAUDE.md": "Never force-push to main.\n"}, False),
        ({"CLAUDE.md": "After a rebase, push with `--force-with-lease`.\n"}, False),
    ],
)
def test_a_ban_on_forced_pushes_holds_for_a_tasks_own_branch_and_bans_no_plain_push(rules_of, files, is_forbidden):
    rules = rules_of({**files, **AUTO})
    assert forbids_force(rules, "origin", "donegate/T1-3fa9c2") == is_forbidden
    assert push_verdict(rules, "donegate/T1-3fa9c2").action == "push"
