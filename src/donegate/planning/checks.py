"""A document's check: a command with what it should print, as people write that, and what running it shows."""

import hashlib
import re
from dataclasses import dataclass

from donegate.judging.indicators.observation import Observation, never_ran, quoted
from donegate.judging.indicators.quantities import Unreadable
from donegate.judging.indicators.thresholds import BadThreshold, Bounds, Text, compare_output, parse_threshold
from donegate.planning.page import CODE, code_span, is_blank, masked
from donegate.planning.shell_lines import hides_failure, is_command, runs_something, runs_tests
from donegate.process import Shell
from donegate.text import one_line, plain

ARROW = r"(?:→|->|=>|⇒|[-–—,]? *\b(?=expect(?:ed|s)?\W*[:：]))"
_LABEL = re.compile(r"(?i)^[\s*_]*(?:expect(?:ed|s)?|预期|期望)\b[\s*_]*[:：]?[*_]*\s*")
# With no arrow, some verbs always lead to the result, and others only where a value follows.
_PRINTS = re.compile(r"(?i)`,? (?:(?:should|must|which|and|it) )*(?:print|output|exit)s?:? ")
_GIVES = re.compile(
    r"(?i)`[,;]? ?(?:[^`]{0,24}\b(?:see|show|give|get|return|yield|expect|produce|equal|be|is)s?:?|[:=—–]) "
    r"(?=[`\"“]|[-<>=≥≤ ]*\d[\d.]*(?![\w.]))"
)
_TOLERANCE = re.compile(r"(?i) *\(tolerance:? ([^()]*)\)$")
_EXIT = re.compile(r"(?i)\b(?:exits?|returns? code|退出码)(?: with)?(?: code| status)?[ :=]*`?(\d+|non-?zero)\b`?")
_LITERAL = re.compile(rf"{CODE}|[\"“](?P<quoted>[^\"“”]+)[\"”]")
_VERB = re.compile(r"(?i)^(?:and |it |(?:the )?(?:output|stdout) )*(?:(?:prints|outputs|shows|contains|is):? )?")
_SUCCESS = re.compile(
    r"(?i)\b(pass(es|ed|ing)?|succe(ss\w*|eds?)|ok|green|clean(ly)?|works|compiles|builds"
    r"|(no|without|zero) (\w+ )?(errors?|failures?|warnings?|output|tracebacks?|exceptions?))\b|通过|成功|无错"
)
_TROUBLE = re.compile(r"(?im)^\W*(fail(ed|ure)?|error|traceback|not ok)\b|\b[1-9]\d* (failed|errors?)\b")
# Before a quoted text: it must be absent, or is only mentioned, as in "`a-b` for `A B`".
_NEGATION = re.compile(r"(?i)(\b(no|not|never|without)|n['’]t)(?: (?:contain|print|show)\w*)?(?: `+,?(?: n?or)?)* *$")
_ASIDE = re.compile(r"(?i)`,? \(?(for|given|from|instead of|rather than)(?: (?:the )?input)? *$")
_INPUT = re.compile(r"(?i) *(?:returns|becomes|gives|yields|prints|→|->) +[`\"“]")  # What follows one that goes in.
_HOW_TO_EXPECT = 'If Expected is a description, write the exact output in backticks, a comparison, or "exit 0".'


@dataclass(frozen=True)
class Check:
    name: str  # "L2.1", or the words of a criterion or an assumption.
    command: str  # Empty where the text names none.
    expected: str = ""
    tolerance: str = ""
    layer: str = ""
    text: str = ""  # As written.
    line: int = -1
    ticked: bool | None = None  # None: it has no box.

    @property
    def key(self) -> str:
        """Evidence is for exactly this command and this expectation."""
        asked = (self.command, self.expected, self.tolerance, self.layer == "L1")
        return hashlib.sha256(ascii(asked).encode()).hexdigest()[:16]

    @property
    def tests_behaviour(self) -> bool:
        return runs_something(self.command) and not (hides_failure(self.command) and not self.reads_output)

    @property
    def reads_output(self) -> bool:
        return not self.fault and bool(_wanted(self))

    @property
    def must_succeed(self) -> bool:
        return not self.fault and all(code == "0" for code in _EXIT.findall(self.expected))

    @property
    def is_exact(self) -> bool:
        """Whether Expected is surely meant as it will be read, and is no description of the result."""
        if _EXIT.search(self.expected) or _LITERAL.search(self.expected) or self.layer == "L1":
            return True
        return not self.is_literal_prose if _wanted(self) else runs_tests(self.command)

    @property
    def is_literal_prose(self) -> bool:
        """Whether several words outside quotes have to be printed, which their author may not have meant."""
        return not _LITERAL.search(self.expected) and any(isinstance(w, Text) and " " in w.text for w in _wanted(self))

    @property
    def written(self) -> str:
        tolerance = f" (tolerance: {self.tolerance})" if self.tolerance else ""
        return f"{code_span(self.command)} → Expected: {self.expected or 'exit 0'}{tolerance}"

    @property
    def fault(self) -> str | None:
        """Why no run could ever meet it."""
        if not self.command:
            return "names no command. Put one in backticks"
        try:
            _wanted(self)
        except BadThreshold as bad:
            return f"has an Expected that cannot be read: {str(bad).rstrip('.')}"
        return None


def split_check(text: str) -> tuple[str, str, str]:
    """The command, the expectation and the tolerance of "`command` → Expected: …"."""
    arrow = re.search(ARROW, masked(text), re.IGNORECASE)
    left, right = (text[: arrow.start()], text[arrow.end() :]) if arrow else (text, "")
    right = right.removesuffix(")") if left.rstrip().endswith("(") else right
    tolerance = _TOLERANCE.search(right)
    expected = _LABEL.sub("", _TOLERANCE.sub("", right)).strip()
    said = _PRINTS.search(masked(text)) or _GIVES.search(masked(text))
    if not arrow and said and command_in(text[: said.start() + 1]):
        left, rest = text[: said.start() + 1], text[said.end() :]
        expected = f"exits {rest}" if "exit" in said[0].lower() else f"prints {rest}"
    return command_in(left), expected if expected.strip("—–- ") else "", tolerance[1] if tolerance else ""


def command_in(text: str) -> str:
    spans = [span["code"].strip().removeprefix("$ ") for span in re.finditer(CODE, text)]
    if not spans:
        return text.strip() if is_command(text.strip(), in_code=False) and not is_blank(text) else ""
    commands = [span for span in spans if is_command(span, in_code=True)]
    # Beside a whole command, a single word in backticks is the name of something.
    return " && ".join([span for span in commands if " " in span] or commands[:1])


def observe(check: Check, shell: Shell, timeout: float) -> Observation:
    if fault := check.fault:
        return Observation(False, fault.partition(". ")[0], check.text, f"{check.name} {fault}.")
    wanted, exit_code = _wanted(check), found[1] if (found := _EXIT.search(check.expected)) else "0"
    if runs_tests(check.command) and exit_code == "0" and (not wanted or _SUCCESS.search(check.expected)):
        from donegate.judging.indicators.named_tests import observe_tests

        return observe_tests(shell, check.command, (), timeout=timeout, lenient=True)
    stdout: list[str] = []
    done = shell.run(
        check.command,
        timeout=timeout,
        on_line=lambda line: stdout.append(line[:4000]) if len(stdout) < 2000 else None,
        merge_stderr=False,
    )
    if failure := never_ran(check.command, done.exit_code, done.timed_out, done.output, timeout):
        return failure
    output, evidence = plain(done.output), quoted(check.command, f"exited {done.exit_code}", done.output)
    if str(done.exit_code) != exit_code and (exit_code.isdigit() or not done.exit_code):
        return Observation(False, f"exit {done.exit_code}", evidence)
    if not wanted and exit_code == "0" and _SUCCESS.search(check.expected) and (bad := _TROUBLE.search(output)):
        return Observation(False, f"exit 0, but it prints {bad[0].strip()}", evidence)
    actual = f"exit {done.exit_code}"
    for threshold in wanted:
        printed = plain("\n".join(stdout)) if isinstance(threshold, Bounds) and any(stdout) else output
        try:
            passed, actual = compare_output(threshold, printed, check.command)
        except Unreadable as why:
            passed, actual = False, str(why)
        if not passed:
            return Observation(False, one_line(actual), evidence, _HOW_TO_EXPECT if check.is_literal_prose else "")
    return Observation(True, one_line(actual), evidence)


def _wanted(check: Check) -> list[bool | Text | Bounds]:
    """What the output must show. Words are taken literally, unless they only say that the command succeeds."""
    text = _EXIT.sub("", check.expected).strip(" ,;，")
    text = text.removesuffix(" and").strip(" ,;")
    whole = _LITERAL.fullmatch(text)
    if whole and whole["code"] and isinstance(number := _threshold(whole["code"], check.tolerance), Bounds):
        return [number]
    if (literals := list(_LITERAL.finditer(text))) and not text.startswith(("[", "{", "!=")):
        bare = _LITERAL.sub(lambda found: "`" * len(found[0]), text)
        outputs = (found for found in literals if not _INPUT.match(text, found.end()))
        words = [((found["code"] or found["quoted"]).strip(), bare[: found.start()]) for found in outputs]
        return [
            Text(word, not _NEGATION.search(before)) for word, before in words if word and not _ASIDE.search(before)
        ]
    text, is_output = _VERB.sub("", text).strip("*"), bool(re.search(r"(?i)\b(prints|outputs|contains)\b", text))
    if not text.strip("—–-.() "):
        return []
    threshold = parse_threshold(text.removesuffix("."), check.tolerance or None)
    is_remark = check.layer == "L1" or runs_tests(check.command) or (text.startswith("(") and text != check.expected)
    is_prose = is_remark or _says_success(text)
    return [] if isinstance(threshold, Text) and is_prose and not is_output else [threshold]


def _says_success(text: str) -> bool:
    if " " in text:
        return bool(_SUCCESS.search(text)) and not re.search(r"\d", text)
    return text in ("pass", "passes", "success", "succeeds", "clean", "compiles") or text.endswith(("通过", "成功"))


def _threshold(text: str, tolerance: str) -> bool | Text | Bounds | None:
    try:
        return parse_threshold(text, tolerance or None)
    except BadThreshold:
        return None
