"""What instruction files say about pushing. A ban is read generously, and a permission only where it is plain."""

import re
from collections.abc import Collection, Iterator
from typing import Literal

from donegate.repo.rules.statements import Statement

Kind = Literal["never", "ask", "push"]

_USUAL = ("main", "master", "trunk", "dev", "develop", "development", "staging", "production", "prod")
# Pushes of another kind than donegate's, and other things that go by the name.
_OTHER_PUSH = re.compile(
    r"""(?ix) \bforce[\s-]*push\w* | \bforce(?=\s+or\s+\w+[\s-]push)
    | \bpush\w*\s+(?:(?:origin|to|with|using)\s+|[\w/-]+\s+(?=-)){0,3}
      (?:-f|--(?:force|no-verify|tags|mirror|delete|all)[\w-]*|force)\b
    | \b(?:pre|post|db|docker|prisma|drizzle-kit|supabase|clasp|stash|subtree|adb|router|web|server|image)[\s:.-]push\w*
    | \bpush\w*[\s-](?:back|notifications?|events?|tokens?|hooks?)\b | [.:_]push\w* | \bpush\w*[(_]"""
)
_NOT = r"(?:never|no|not|don'?t|cannot|can'?t|mustn'?t|shouldn'?t|avoid|nobody|refrain from|forbidden|prohibited)"
_FILLER = (
    r"(?:ever|be|been|to|do|a|any|an|you|one|may|should|allowed|permitted|attempt|try|run|use|execute|perform|make|git"
    r"|direct(?:ly)?|auto\w*|manual(?:ly)?|just|proactively|changes|code|under any circumstances)"
)
# The negation reaches the verb directly, or along a list: "never commit, merge or push".
_NEGATED = re.compile(
    rf"(?i)\b{_NOT}\b(?:(?:(?!\b(?:always|but|instead|forget|then)\b)[^:—–]){{0,80}}?(?:\b(?:n?or|and)\b|/|&|\+))?"
    rf"[\s,:-]*(?:{_FILLER}\b[\s,-]*)*$"
)
_IN_A_LIST = re.compile(rf"(?i)\b{_NOT}\b[^:—–]{{0,80}},\s*(?:git )?$")
_BANNED_AFTER = re.compile(
    r"(?i)(?:\b(?:is|are)|[:—–-])\s+(?:\w+ly\s+)?(?:forbidden|prohibited|banned|blocked|rejected|disabled|disallowed"
    r"|not (?:allowed|permitted)|off.limits)\b|[:?]?\s(?:no|never)\W*$|❌|🚫"
)
_BAN_LEAD = re.compile(
    r"(?i)❌|🚫|⛔|\b(?:never|don'?ts?|do not|must not|not to do|not allowed|forbidden|prohibited|avoid|wrong|bad)\b"
)
_MIXED_LEAD = re.compile(r"(?i)\b(?:do'?s|do|always)\s*(?:and|&|/|vs\.?)\s*(?:don|do not|never)|forget")
_CONSENT = re.compile(
    r"(?i)\b(?:ask(?:s|ed|ing)?|approv\w+|permission|confirm\w*|consent|request(?:s|ed)|explicit\w*|told|tells?|says?"
    r"|instruct\w+|authori[sz]\w+|sign.?off|go.ahead|(?:user|human)'?s?|check with)\b"
)
_WAITS = re.compile(r"(?i)\b(?:before|only|requires?|needs?|wait|first|until|unless|without|leave|let|handles?|will)\b")
_CONDITION = re.compile(r"(?i)\b(?:without|unless|until|before|except|if|when|while|after)\b")
_PROOF = re.compile(
    r"(?i)\b(?:test\w*|lint\w*|build\w*|check\w*|ci|green|red|pass\w*|fail\w*|verif\w+"
    r"|run\w*|format\w*|pull\w*|rebas\w+)\b"
)
_THING = re.compile(
    r"(?i)\b(?:secrets?|credentials?|keys?|tokens?|passwords?|env|files?|tags?|images?|binar\w+|artifacts?|data|broken"
    r"|failing|untested|logic|state|schema|migrations?|packages?|logs?)\b"
)
_TURN = re.compile(
    r"(?i)[—–#]|\s-\s|,\s*(?:push|an?|the)\b"
    r"|\(?\b(?:always|use|instead|but|only|create|open|work|go|because|since|so|it|from)\b"
)
_PROTECTED = re.compile(
    r"(?i)(?<!not )(?<!un)\bprotected\b|\b(?:pr|pull.request)s?[ -]only\b"
    r"|\bonly (?:via|through|by) (?:a )?(?:pr|pull request|merge)"
)
_BY_PULL_REQUEST = re.compile(
    r"(?i)\b(?:all|every|any) (?:\w+ )?(?:changes?|work|code)\b.{0,40}\b(?:through|via|requires?|needs?) (?:an? )?"
    r"(?:prs?|pull.requests?|merge requests?)\b|\balways (?:\w+ ){1,3}(?:feature branch|pull request|pr)\b"
)
_PROMOTES = re.compile(r"(?i)\b(?:promot(?:es|ed)|fast-forwards)\b(?:.*\b(?:to|into)\b)?(.*)")
_PERMITS = re.compile(
    r"""(?ix) (?:^|[:,—–]\s*|\s-\s) \W* (?:(?:always|only|just|please|then|we|you\ (?:can|may|should|must))\s+)*
    (?:(?:commit|work)(?:\s+\S+){0,3}?\s+(?:and|&)\s+)? (?:git\s+)? push (?:\s+(?:branch|target)\s*(?::|is))?
    (?:\s+(?:only|directly|straight|all|your|work|changes|commits|to|the|origin))* \s+ (?:origin/)? (?P<branch>[\w./-]+)
    (?:\s+(?:branch|only|directly))*
    (?:\s*$|\s*[,(—–]|\s+-\s|\s+(?:and\ never|when\ (?:done|finished)|after\ (?:each|every)))"""
)
_SPECIAL_CASE = re.compile(
    r"(?i)\b(?:releas|deploy|publish|hotfix|emergenc|exampl|trigger|ci\b|pipeline|if\b|unless"
    r"|maintainer|old\b|previous)"
)


def push_rules(statement: Statement, branches: Collection[str], default: str) -> Iterator[tuple[Kind, str]]:
    """What the statement says of which branches. `default` is the name of the default branch."""
    text = _OTHER_PUSH.sub("other", statement.text.replace("`", "").replace('"', ""))
    if not re.search(r"(?i)push|commit|protected|\bprs?\b|request|promot|forwards|branch", text):
        return
    reader = _Reader(statement, branches, default)
    bans = list(reader.bans(text))
    yield from bans
    if statement.is_code:
        return
    if _PROTECTED.search(text) and len(text) < 200:
        subject = re.split(r"(?i)\b(?:so|use|instead|from|work|push)\b|[;—–]", text)[0]
        yield from (("never", name) for name in reader.named(subject))
    if _BY_PULL_REQUEST.search(text):
        yield "ask", default
    if promoted := _PROMOTES.search(text):
        yield from (("never", name) for name in reader.named(promoted[1])[:1] if name in (default, "main", "master"))
    permitted = _PERMITS.search(text)
    if permitted and not _SPECIAL_CASE.search(f"{text[: permitted.end()]} {statement.lead} {statement.heading}"):
        names = reader.named(f"to {permitted['branch']}")
        is_plain = not reader.is_under_ban and not _CONSENT.search(f"{text} {statement.lead}")
        yield from (("push", name) for name in names if is_plain and "*" not in name and ("never", name) not in bans)


class _Reader:
    def __init__(self, statement: Statement, branches: Collection[str], default: str) -> None:
        self.statement, self.branches, self.default = statement, branches, default
        self.context = statement.lead or statement.heading
        is_ban = bool(_BAN_LEAD.search(self.context)) and not _MIXED_LEAD.search(self.context)
        # A lead that is itself a rule on pushing, as in "Never push to main. Instead:", bans nothing under it.
        is_rule = re.search(r"(?i)push|commit", self.context)
        self.is_under_ban = (is_ban and not is_rule) or bool(re.search("❌|🚫|⛔", statement.text[:3]))

    def bans(self, text: str) -> Iterator[tuple[Kind, str]]:
        for verb in re.finditer(
            r"(?i)\b(?:(push)(?:es|ed|ing)?|commit(?:s|ting)?(?= (?:\w+ )?(?:to|on|into)\b))\b", text
        ):
            before, after = text[: verb.start()], text[verb.end() :]
            opens = re.fullmatch(r"(?i)\W*(?:(?:run\w*|git|direct\w*|auto\w*|commit\w*|and|or)\W+)*", before)
            is_banned = bool(
                _NEGATED.search(before)
                or (_IN_A_LIST.search(before) and re.match(r"(?i)(?:,| n?or\b)", after))
                or _BANNED_AFTER.search(after)
                or (opens and self.is_under_ban)
                or (self.statement.is_code and _BAN_LEAD.search(after.partition("#")[2]))
            )
            if is_banned:
                yield from self._ban(before, after, is_push=bool(verb[1]))
            elif verb[1] and (
                contrast := re.search(r"(?i)\b(?:never|not)\b(?: directly)?((?: to)? \S+(?: or \S+)?)", after)
            ):
                yield from (("never", name) for name in self.named(contrast[1]))
            elif verb[1] and self._waits_for_someone(text, bool(opens)):
                yield from (("ask", name) for name in self.named(_object(after)) or ["*"])

    def _waits_for_someone(self, text: str, opens: bool) -> bool:
        said = f"{self.context} {text}" if opens else text
        return bool(_CONSENT.search(said) and _WAITS.search(said)) and not self.statement.is_code

    def _ban(self, before: str, after: str, *, is_push: bool) -> Iterator[tuple[Kind, str]]:
        target = _object(after)
        names = self.named(target) or self.named(re.split(r"(?i)\b" + _NOT + r"\b", before)[0] if is_push else "")
        condition = " ".join(_CONDITION.split(f"{before} {after} {self.context if self.is_under_ban else ''}")[1:])
        if _THING.search(re.split(r"(?i)\b(?:to|or|and)\b|,", target)[0]):
            return
        if names:
            yield from (("ask" if condition else "never", name) for name in names)
        elif is_push and (_CONSENT.search(condition) or not _PROOF.search(condition)):
            is_total = re.fullmatch(
                r"(?i)(?:\W|\b(?:to|the|any\w*|remotes?|origin|changes|code|commits|ever|at all)\b)*", target
            )
            yield "never" if is_total and not condition and not _CONSENT.search(after) else "ask", "*"

    def named(self, text: str) -> list[str]:
        """The branches in the text. A word is one if it is usual, exists, or is marked as one."""
        names: list[str] = []
        for found in re.finditer(r"(?:origin/)?([\w*][\w./*-]*(?<![./-]))( branch(?:es)?\b)?", text):
            word, follows_to = found[1], re.search(r"(?i)\b(?:to|or|origin) (?:the )?$|, $", text[: found.start()])
            parts = word.lower().split("/")
            if all(part in _USUAL for part in parts):
                names += [word] if word in self.branches else parts
                if parts[0].startswith("prod") and word not in self.branches:
                    names.append(self.default)
            elif found[2] and word.lower() in ("default", "protected", "shared", "base", "primary"):
                names.append(self.default)
            elif found[2] and word.lower() == "release":
                names.append("release*")
            elif (
                word in self.branches
                or (follows_to and f"`{word}`" in self.statement.text and word != "origin")
                or "/*" in word
                or "-*" in word
            ):
                names.append(word)
        return list(dict.fromkeys(names))


def _object(after: str) -> str:
    """What follows the verb, up to where the sentence turns to something else."""
    return _TURN.split(_CONDITION.split(after)[0])[0]
