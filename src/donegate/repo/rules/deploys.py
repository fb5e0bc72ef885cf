"""The build or deploy that work needs in order to reach users. Only one that is plainly ordered is ever run."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from donegate.core.rules import Rule
from donegate.disk import read_text
from donegate.repo.data_files import dig, load_json
from donegate.repo.rules.statements import Statement

_SECTION = re.compile(
    r"(?i)\W*(?:(?:how to|manual|build\w* (?:and|&|/)|release (?:and|&|/))\s*)?deploy(?:ing|ments?)?\W*$"
)
_AFTER_PUSH = re.compile(
    r"(?i)\b(?:after|once)\b (?:\w+ ){0,3}(?:push|land|merg|ship)\w*|\bpost-push\b|\breach(?:es)? (?:the )?users\b"
    r"|\bat the end of (?:a|the|each|every) run\b"
)
_TOPIC = re.compile(r"(?i)deploy|releas|publish|\bbuild|\bship")
_SHIPS = re.compile(r"(?i)deploy|\beas (?:build|update|submit)|fastlane|vercel.*--prod")
_HEDGE = re.compile(
    r"(?i)\b(?:never|not|don'?t|only(?! through| via| after)|ask\w*|approv\w+|permission|confirm\w*"
    r"|automatic\w*|auto-\w+|ci|actions|if|unless"
    r"|maintainers?|humans?|optional\w*|first time|roll ?back|example)\b"
)
_PROGRAM = re.compile(
    r"(?:\w+=\S+ )*(?:\./\S+|(?:scripts?|bin|tools)/\S+|(?:make|just|task|npm|pnpm|yarn|bunx?|npx|sh|bash"
    r"|python3?|node|uv|cargo|go|docker|kubectl|helm|fly|flyctl|vercel|netlify|wrangler|firebase|eas|fastlane|bundle|cap"
    r"|kamal|gcloud|aws|sam|cdk|serverless|terraform|ansible-playbook|rsync|ssh|git|cd"
    r"|echo|touch|composer|php|railway|heroku) \S)"
)
# What a section on deploying may name, and is no deploy.
_ASIDE = re.compile(
    r"^\w+=\S*$|^(?:cd|export) [^&;]*$|^[^&;]* (?:install|ci|logs?|status|test|lint|login|pull|dev)\b[^&;]*$"
)
_NOT_AS_WRITTEN = re.compile(r"<[^<>]+>|[{}\[\]…]|\.\.\.|\\$|\bX\.Y|YOUR_|\bgit\s+push|\bsudo\b")


def read_deploy(root: Path, statements: Sequence[Statement]) -> tuple[Rule | None, Rule | None]:
    """The documented command, or else a guess."""
    section = [s for s in statements if _SECTION.match(s.heading)]
    ordered = [
        s
        for s in statements
        if _AFTER_PUSH.search(said := f"{s.text} {s.lead}") and _TOPIC.search(f"{said} {s.heading}")
    ]
    labelled = [s for s in statements if re.match(r"(?i)(?:to deploy\W+run|deploy (?:with|by running)) `", s.text)]
    forbidden = any(
        re.search(r"(?i)\b(?:never|not|don'?t|before|only)\b(?: \S+){0,4} \W?deploy", s.text) for s in statements
    )
    for group in (ordered, section, labelled):
        commands = {command: Rule(command, s.source) for s in reversed(group) for command in _commands(s)}
        prose = " ".join(
            re.sub("`[^`]*`", "", s.lead + " " + (s.text.partition("#")[2] if s.is_code else s.text)) for s in group
        )
        if len(commands) == 1 and not forbidden and not _HEDGE.search(prose):
            (rule,) = commands.values()
            if not _NOT_AS_WRITTEN.search(rule.value) and not _ASIDE.search(rule.value):
                return rule, None
    if any(re.search(r"(?i)automatic|auto-deploy", s.text) for s in section):
        return None, None
    mentioned = (Rule(command, s.source) for s in statements for command in _commands(s) if _SHIPS.search(command))
    return None, next(mentioned, None) or next(_implied_by_files(root), None)


def _commands(statement: Statement) -> list[str]:
    if statement.is_code:
        return [] if statement.text.startswith("#") else [re.sub(r"\s+#.*", "", statement.text)]
    spans = re.finditer(r"(?i)(\brun:? )?`([^`]+)`", statement.text)
    return [span[2] for span in spans if span[1] or _PROGRAM.match(span[2])]


def _implied_by_files(root: Path) -> Iterator[Rule]:
    if (root / "eas.json").is_file():
        yield Rule("eas build", "eas.json")
    for script in ("deploy.sh", "scripts/deploy.sh", "bin/deploy"):
        if (root / script).is_file():
            yield Rule(f"./{script}", script)
    if dig(load_json(read_text(root / "package.json")), "scripts", "deploy"):
        yield Rule("npm run deploy", "package.json")
    if re.search(r"(?m)^deploy\s*:(?!=)", read_text(root / "Makefile")):
        yield Rule("make deploy", "Makefile")
