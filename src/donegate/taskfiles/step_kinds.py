"""What kind of step a title names. Only a step that builds something can be seen to fail first and pass after.

These are guesses from wording, and a wrong one costs no proof: it makes a unit larger, or parks a step for the user.
Either way, the unit's `reason` tells the user so.
"""

import re
from typing import Literal

from donegate.taskfiles.task_line import code_masked

Kind = Literal["build", "scaffold", "test", "verify", "manual"]

_TRY = r"(?:test|verif|check|validat|confirm|review|inspect|run|try|walk|smoke)\w*"
_TESTS = r"(?:tests?|test (?:cases?|suites?|files?))"
_TEST_KINDS = r"(?:unit|contract|integration|e2e|end-to-end|property(?:-based)?|acceptance|regression|failing|negative)"
# The noun is the last of its phrase, and names no thing to build, as in "post-deploy check script".
_ENDS = r"(?:\W*$|\s?[:(]|\ (?:and|using|with|via|in|on|is|works|succe\w+)\b)"
_MANUAL = rf"""
    ^\W*+(?: manual\W*+$ | manual(?:ly)?\s?[:)\]] | (?:human|user\ action|decision\ required)\s?[:)\]]
        | manually\b(?!\ \w+ed\b)
        | (?:(?:perform|do|run|conduct|complete|final)\ (?:an?\ |the\ )?(?:\w+\ )?)?
          manual\ (?:[\w/-]++\ )?(?:test|verif|check|validat|qa\b|review(?!\ (?:queue|flow|page))|smoke|walk|step\b)
        | visually\ {_TRY}
        | (?:get|obtain|request|await|wait\ for)\ (?:\w++\ ){{0,2}}(?:approval|sign-?off)\b(?!\ (?!f|of|on|b))
        | (?:deploy|release|publish|ship|roll\ out)\ (?:[\w.]++\ ){{0,2}}to\ (?:prod|staging|npm|pypi|the\ app\ store)
        | push\ (?:the\ )?(?:tag|branch|to\ (?:origin|github|remote))
        | create\ (?:an?\ |the\ )?(?:git\ tag|github\ release)\b
        | (?:open|create|submit|merge)\ (?:an?\ |the\ )?(?:pr|pull\ request)(?:\W*$|\ (?:for|to|against|into|with)\b)
        | {_TRY}\b[^:;(]{{0,120}}?\b(?:manually(?!\ \w+ed\b)|by\ hand|manual\ (?:test|check|walk|curl)\w*)\b
        | (?:verify|confirm|check|test)\ (?:\w++\ ){{0,2}}(?:in\ (?:the\ |a\ )?browser|on\ a\ (?:real|physical)\ \w+)\b
        | (?:verify|run|test)\b.{{0,100}}\bon\ (?:macos|windows|ios|android|github|staging|production)\b
        | (?:test|try|verify)\ (?:it\ )?on\ (?:[\w.-]++\ ){{0,4}}(?:simulator|emulator|device)s?{_ENDS}
        | post-?\ ?(?:deploy(?:ment)?|release|launch)\ (?:smoke\ )?(?:verif|validat|check|test)\w*+{_ENDS}
        | (?:verify|confirm|smoke.test)\ (?:the\ )?
          (?:(?:production|staging|live|deployed)\ (?:deployment|functionality|site|app)|deployment){_ENDS}
        | (?:execute|run|apply|perform)\ (?:the\ )?(?:production|staging)\ (?:\w+\ )??(?:migration|deploy)\w*+{_ENDS}
        | deploy\ and\ (?:verify|test)\b
    ) | [(\[](?:manual(?:ly|\ (?:step|test|check|verification|walkthrough))?|by\ hand|human)[)\]]
    | [(\[]manual\ (?:action|coordination|setup|steps?)\ required[)\]]
    | ^(?:手动|手動|人工)で?(?:测试|验证|測試|テスト|確認|検証)
"""
_VERIFY = r"""
    ^\W*+(?: (?:final\ )?checkpoint\s?(?:$|[-–—:(\d]) | final\ (?:verification|validation|checks?)\b | quality\ gate\b
        | (?:verify|confirm|double-check)\b(?!\ (?:\w+\ )?(?:signatures?|tokens?|passwords?)\b)
        | (?:ensure|make\ sure|check|validate)\b.{0,80}
          \b(?:tests?|suite|build|lint\w*|ci)\b.{0,20}\b(?:pass|green|succe)
        | validate\ (?:with|that|quickstart|coverage|all|the\ (?:change|spec|implementation))
        | (?:re-?)?run\ (?:`|.{0,40}\b(?:tests?|suite|lint\w*|type-?\ ?check\w*|quickstart|validation|pytest)\b)
        | commit(?:\W*$|\ (?:the\ |all\ )?(?:changes?|work|and)\b) | update\ tasks\.md\b
    ) | ^(?:最终|最終)?(?:检查点|チェックポイント)
"""
_TEST = rf"""
    ^\W*+(?: (?:write|add|create)\ (?:[\w/-]++,?\ ){{0,4}}{_TESTS}\b(?!\ (?:mode|runner|command|button|endpoint|flag))
        | (?:{_TEST_KINDS}[ /&+]++(?:and\ )?)++{_TESTS}\b | tests?(?::|\ (?:for|that)\b) | red\s?:
    )
"""
_SCAFFOLD = r"""
    ^\W*+(?: (?:create|make|add|set\ ?up|scaffold)\ (?:\S++\ ){0,4}
          (?:folders?|director(?:y|ies)|(?:project|package|solution|module|repo\w*)\ (?:structure|layout|skeleton))
          (?:\W*$|\s?[:(,`]|\ (?:for|per|under|at|in|and|with|structure|layout)\b|\ \S*/)
        | create\ (?:an?\ |the\ )?(?:empty|(?:\w+\ )?branch(?:\W*$|\ [`(]|\ (?:from|for)\b)) | mkdir\b | scaffold\b
        | (?:initiali[sz]e|init|bootstrap|set\ ?up)\ (?:\S++\ ){0,3}(?:project|repo|repository|workspace)\b
        | (?:install|add)\ (?:\S++\ ){0,4}dependenc(?:y|ies)\b(?!\ (?:inj|gra|res|track|check))
        | (?:configure|set\ ?up)\ (?:\S++\ ){0,3}(?:lint|formatt|eslint|prettier|ruff|pre-commit|pytest|jest|vitest)
    )
"""
_KINDS: dict[Kind, str] = {"manual": _MANUAL, "verify": _VERIFY, "test": _TEST, "scaffold": _SCAFFOLD}
_NUMBER_OR_BOLD = re.compile(r"(?i)^\W*+(?:(?:step|(?:sub)?task) [\d.]++|\d++\.[\d.]++):?\s*+|\*\*")
_ALSO_BUILDS = re.compile(r"(?i)(?:\band|\bthen|\+) (?:implement|fix|make (?:it|them) pass)")
_CONFIRM = re.compile(r"(?i)\W*+(?:step [\d.]++\W*+)?(?:verify|confirm)\b")
_THE_WORK = re.compile(
    r"(?i)\b(?:(?:verify|confirm)\W*+(?:$|it|everything|the (?:fix|changes?|build))|tests?|suite|lint\w*|works)\b"
)
_BEFORE_THE_CODE = re.compile(r"(?i)\b(?:failing|must fail|should fail|red|tdd|first|contract tests?|reproduc\w+)\b")
_ENGLISH = re.compile(
    r"(?i)\b(?:add|build|create|implement|update|write|fix|remove|define|make|support|the|and|for|with|to|of|from|in)\b"
)


def kind_of(title: str) -> Kind:
    words = code_masked(_NUMBER_OR_BOLD.sub("", title[:300]))
    for kind, pattern in _KINDS.items():
        if not re.search(pattern, words, re.IGNORECASE | re.VERBOSE):
            continue
        if kind != "manual" and _ALSO_BUILDS.search(words):
            return "build"
        return kind
    return "build"


def may_be_a_feature(title: str) -> bool:
    """As "Confirm before deleting a file" is, and "Verify that the tests pass" is not."""
    return bool(_CONFIRM.match(title)) and kind_of(title) == "verify" and not _THE_WORK.search(title[:300])


def comes_before_the_code(text: str) -> bool:
    return bool(_BEFORE_THE_CODE.search(text))


def is_english(text: str) -> bool:
    return bool(_ENGLISH.search(code_masked(text)))
