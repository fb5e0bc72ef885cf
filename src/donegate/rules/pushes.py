"""What instruction files say against pushing. No sentence permits a push, so a misreading can only hold one back."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Literal

from donegate.core.rules import PRODUCTION, SIBLINGS
from donegate.rules.statements import Statement

Kind = Literal["never", "ask", "only"]  # `only`: any other branch needs consent.

_USUAL = (*PRODUCTION, *SIBLINGS, "trunk")
_FORCED_PUSH = re.compile(r"(?i)\bforce[\s-]*(?=push)|\s(?:with\s)?(?:-f|--force)(?![\w-])")
# Pushes of another kind than donegate's, and other things that go by the name.
_OTHER_PUSH = re.compile(
    r"""(?ix) \bforce[\s-]*push\w* | \bforce(?=\s+or\s+\w+[\s-]push)
    | \bpush\w*\s+(?:(?:origin|to|with|using)\s+|[\w/-]+\s+(?=-|with\ -)){0,3}
      (?:-f|--(?:force|no-verify|tags|mirror|delete|all)[\w-]*|force)\b
    | \b(?:pre|post|db|docker|prisma|drizzle-kit|supabase|clasp|stash|subtree|adb|router|web|server|image)[\s:.-]push\w*
    | \bpush\w*[\s-](?:back|notifications?|events?|tokens?|hooks?|access)\b | [.:_]push\w* | \bpush\w*[(_]"""
)
_NOT = r"(?:never|no|not|don'?t|cannot|can'?t|mustn'?t|shouldn'?t|avoid|nobody|refrain from|forbidden|prohibited)"
_FILLER = (
    r"(?:ever|be|been|to|do|a|any|an|you|one|may|allowed|permitted|attempt|try|run|use|execute|perform|git"
    r"|make|create|direct(?:ly)?|auto\w*|manual(?:ly)?|just|proactively|changes|code"
    r"|under any|circumstances?|should|will)"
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
    r"(?i)❌|🚫|⛔|\b(?:not to do|not allowed|forbidden|prohibited|wrong|bad)\b"
    r"|\b(?:never|don'?ts?|do not|must not|avoid)\b(?! (?!do|run|use|execute|perform|ever|be|the|any|with|un)\w)"
)
_MIXED_LEAD = re.compile(r"(?i)\b(?:do'?s|do|always)\s*(?:and|&|/|vs\.?)\s*(?:don|do not|never)|forget")
_CONSENT = re.compile(
    r"(?i)\b(?:ask(?:s|ed|ing)?|approv\w+|permission|confirm\w*|consent|request(?:s|ed)|explicit\w*|told|tells?|says?"
    r"|instruct\w+|authori[sz]\w+|sign.?off|go.ahead|user|human|check with|wait|myself)\b"
)
_WAITS = re.compile(r"(?i)\b(?:before|only|requires?|needs?|wait|first|until|unless|without|leave|let|handles?|will)\b")
_CONDITION = re.compile(r"(?i)(?<!even )\b(?:without(?! exception)|unless|until|before|except|if|when|while|after)\b")
# Negations in other languages. They are not parsed, so they only ever lead to a question.
_FOREIGN_NOT = re.compile(
    r"(?i)\b(?:jamais|pas|nie|niemals|nicht|keine?|nunca|não|mai|nooit|не)\b|禁止|不要|ない|금지|않"
)
_FOREIGN_PUSH = re.compile(r"(?i)push|pouss|пуш|推送|プッシュ|푸시")
_VERB = re.compile(
    r"(?i)\b(?:(push)(?:es|ed|ing)?|commit(?:s|ting)?(?= (?:\w+ )?(?:to|on|into)\b| unless| without)"
    r"|(?:work|develop)(?= (?:directly )?on\b))\b"
)
_OPENING = re.compile(r"(?i)\W*(?:(?:run\w*|git|direct\w*|auto\w*|commit\w*|and|or)\W+)*")  # Before a first verb.
_WORK = re.compile(  # What is left of an object that means any work at all.
    r"(?i)(?:\W|\b(?:to|the|your|them|any\w*|remotes?|origin|github|changes|code|commits|work"
    r"|branch\w*|ever|at all)\b)*"
)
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
    r"(?i)((?:[\w/*-]+(?:, | and | ))*?[\w/*-]+(?: branch(?:es)?)?)(?: is| are|:| [-—–]| \() ?(?:an? |\w+, )?"
    r"(?:protected|(?:pr|pull.request)s?[ -]only|(?:\w+ )?only (?:via|through|by) (?:a )?(?:pr|pull request))"
    r"|^protected branch(?:es)?(?::| are| is) (.{0,60})"
)
_BY_PULL_REQUEST = re.compile(
    r"(?i)\b(?:all|every|any) (?:\w+ )?(?:changes?|work|code)\b.{0,40}\b(?:through|via|requires?|needs?) (?:an? )?"
    r"(?:prs?|pull.requests?|merge requests?)\b|\balways (?:\w+ ){1,3}(?:feature branch|pull request|pr)\b"
)
_PROMOTES = re.compile(r"(?i)\b(?:promot(?:es|ed)|fast-forwards)\b(?:.*\b(?:to|into)\b)?(.*)")
_ONLY = re.compile(r"(?i)\bonly (?:ever )?push|\bpush only\b|\bpush to \S+(?: branch(?:es)?)? only\b")


def push_rules(statement: Statement, branches: Collection[str], default: str) -> Iterator[tuple[Kind, str]]:
    """What the statement says of which branches. `default` is the name of the default branch."""
    reader = _Reader(statement, branches, default)
    yield from reader.bans()
    if not statement.is_code:
        yield from reader.guards()


def unforced(statement: Statement) -> Statement | None:
    """What a statement on forced pushes would say of plain ones, so that the same reader can take it."""
    text, count = _FORCED_PUSH.subn("", statement.text)
    return replace(statement, text=text) if count else None


class _Reader:
    def __init__(self, statement: Statement, branches: Collection[str], default: str) -> None:
        self.statement, self.branches, self.default = statement, branches, default
        self.text = _OTHER_PUSH.sub("other", statement.text.replace("`", "").replace('"', ""))
        self.context = statement.lead or statement.heading
        is_ban = bool(_BAN_LEAD.search(self.context)) and not _MIXED_LEAD.search(self.context)
        # A lead that is itself a rule, as in "Never do a push to main:", bans nothing under it.
        is_rule = re.search(r"(?i)push|commit", self.context)
        self.is_under_ban = (is_ban and not is_rule) or bool(re.search("❌|🚫|⛔", statement.text[:3]))

    def bans(self) -> Iterator[tuple[Kind, str]]:
        for verb in _VERB.finditer(self.text):
            before, after = self.text[: verb.start()], self.text[verb.end() :]
            is_push = bool(verb[1])
            if self._is_banned(before, after):
                yield from self._ban(before, after, is_push=is_push)
            elif is_push and not self.statement.is_code:
                yield from self._reservations(before, after)

    def _is_banned(self, before: str, after: str) -> bool:
        """Judge the verb that stands between those two texts."""
        if _NEGATED.search(before) or _BANNED_AFTER.search(after):
            return True
        if _IN_A_LIST.search(before) and re.match(r"(?i)(?:,| n?or\b)", after):
            return True
        if self.is_under_ban and _OPENING.fullmatch(before):
            return True
        comment = after.partition("#")[2]
        return self.statement.is_code and bool(_BAN_LEAD.search(comment))

    def _ban(self, before: str, after: str, *, is_push: bool) -> Iterator[tuple[Kind, str]]:
        target = _object(after)
        thing = re.split(r"(?i)\b(?:to|or|and|on|in|yourself|\w+ly)\b|,", target)[0]
        if _is_about_a_thing(before, after, thing):
            return
        condition = self._condition(before, after)
        if names := self._banned_branches(before, target, is_push=is_push):
            for name in names:
                if condition:
                    yield "ask", name
                else:
                    yield "never", name
        elif _WORK.fullmatch(thing) and _holds_for_all_work(condition, is_push=is_push):
            yield self._kind_for_all_work(target, condition, after), "*"

    def _condition(self, before: str, after: str) -> str:
        """The words after "unless", "until" and their like."""
        context = ""
        if self.is_under_ban:
            context = self.context
        return " ".join(_CONDITION.split(f"{before} {after} {context}")[1:])

    def _banned_branches(self, before: str, target: str, *, is_push: bool) -> list[str]:
        names = self.named(target)
        if not names and is_push:  # As in "main must not be pushed".
            names = self.named(re.split(rf"(?i)\b{_NOT}\b", before)[0])
        if names and re.search(r"(?i)\bor any (?:other )?branch", target):
            names.append("*")
        return names

    def _kind_for_all_work(self, target: str, condition: str, after: str) -> Kind:
        """Only a ban that leaves no opening is total."""
        if condition or not _WORK.fullmatch(target):
            return "ask"
        if re.search(r"(?i)auto|proactiv", self.text) or _CONSENT.search(after):
            return "ask"
        return "never"

    def _reservations(self, before: str, after: str) -> Iterator[tuple[Kind, str]]:
        """Read what limits a push that is not itself negated."""
        said = self.text
        if _OPENING.fullmatch(before):
            said = f"{self.context} {said}"
        if contrast := re.search(r"(?i)\b(?:never|not)\b(?: directly)?((?: to)? \S+(?: or \S+)?)", after):
            yield from (("never", name) for name in self.named(contrast[1]))
        elif _CONSENT.search(said) and _WAITS.search(said):
            if not re.search(rf"(?i)\b{_NOT} (?:need to |have to )?(?:ask|wait|say)", before):
                yield from (("ask", name) for name in self.named(_object(after)) or ["*"])
        elif re.search(rf"(?i)\b{_NOT}\b(?! forget)[^,:—–]*$", before) or re.search("reserved|restricted", after):
            yield from (("ask", name) for name in self.named(_object(after)))  # It is unclear how far that goes.
        elif _ONLY.search(self.text) and not _CONDITION.search(after):
            yield from (("only", name) for name in self.named(_object(after.removeprefix(" only"))))

    def guards(self) -> Iterator[tuple[Kind, str]]:
        """What keeps pushes off a branch without a plain word on pushing."""
        text = self.text
        if re.search(r"(?i)protected|only", text) and (protected := _PROTECTED.search(text)):
            subject = protected[2] or " ".join(re.findall(r"(\S+?)(?:,| and| branch\w*|$)", protected[1]))
            yield from (("never", name) for name in self.named(subject))
        elif re.fullmatch(r"(?i)\W*protected branch(?:es)?\W*", self.context) and self.statement.text.startswith("`"):
            yield "never", self.statement.text.split("`")[1]
        if _BY_PULL_REQUEST.search(text):
            yield "ask", self.default
        if promoted := _PROMOTES.search(text):
            yield from (("never", name) for name in self.named(promoted[1])[:1] if name in (self.default, *PRODUCTION))
        if _FOREIGN_NOT.search(text) and _FOREIGN_PUSH.search(text):
            yield from (("ask", name) for name in self.named(re.sub(r"[^ -~]", " ", text)) or ["*"])

    def named(self, text: str) -> list[str]:
        """Find the branches in the text. A word is one if it is usual, exists, or is marked as one."""
        names: list[str] = []
        for found in re.finditer(r"(?:origin/)?(\w[\w./*-]*(?<![./-]))( branch(?:es)?\b)?", text):
            names += self._branches_meant(found[1], text[: found.start()], is_called_branch=bool(found[2]))
        return list(dict.fromkeys(names))

    def _branches_meant(self, word: str, lead: str, *, is_called_branch: bool) -> list[str]:
        parts = word.lower().split("/")
        if all(part in _USUAL for part in parts):
            if word in self.branches:
                return [word]
            if parts[0].startswith("prod"):
                return [*parts, self.default]
            return parts
        if is_called_branch and word.lower() in ("default", "protected", "shared", "base", "primary"):
            return [self.default]
        if is_called_branch and word.lower() == "release":
            return ["release*"]
        if word in self.branches or word.endswith("*"):
            return [word]
        if self._is_quoted_as_target(word, lead):
            return [word]
        return []

    def _is_quoted_as_target(self, word: str, lead: str) -> bool:
        if word in ("origin", "upstream") or f"`{word}`" not in self.statement.text:
            return False
        return bool(re.search(r"(?i)\b(?:to|or|origin) (?:the )?$|, $", lead))


def _is_about_a_thing(before: str, after: str, thing: str) -> bool:
    """A ban on pushing secrets or tags is no ban on a branch. "It" and "them" point back."""
    if re.match(r"(?i) (?:it|them)\b", after):
        return bool(_THING.search(before))
    return bool(_THING.search(thing))


def _holds_for_all_work(condition: str, *, is_push: bool) -> bool:
    """A ban that only waits for tests or checks does not hold, since donegate has run those."""
    if _CONSENT.search(condition):
        return True
    return is_push and not _PROOF.search(condition)


def _object(after: str) -> str:
    """What follows the verb, up to where the sentence turns to something else."""
    return _TURN.split(_CONDITION.split(after)[0])[0]
