"""What a subtask document or a plan says. Titles drift, so each part is known by several names and by its shape."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from donegate.planning.checks import ARROW, Check, command_in, split_check
from donegate.planning.locate import status_of
from donegate.planning.page import CODE, PHASE, Page, Section, Table, is_blank, masked

LAYERS = {"L1": "Build", "L2": "Unit", "L3": "Chain", "L4": "End-to-End"}
SILENT_COLUMNS = ("Step", "How it could fail silently", "Noticed by")
# The titles of sections.
POSITIONING = r"positioning|定位"
GOAL = r"^\W*\d*\W*(goal|motivation|objective)|目标|动机"
ASSUMPTIONS = r"assumption|假设"
DECISIONS = r"decision|决策"
ACCEPTANCE = r"acceptance|验收"
STEPS = (
    r"^\W*\d*\W*(((implementation|execution) )?(plan|steps|phases|tasks|to.?do)\W*($|[(&+]|and )|implementation$)"
    r"|^(实施|执行|实现)?计划"
)
VERIFICATION = r"^\W*\d*\W*(verification|test plan|testing)|验证"
FILES = r"^\W*\d*\W*files( involved| to change)?$|涉及文件"
RESULTS = r"\bresults\b|测试结果"
CONFIDENCE = r"confidence|置信"
SELF_CHECK = r"self.check|自检"
LOG = r"^\W*\d*\W*(progress|log\b)|进度|日志"

_ITEM = re.compile(r" *(?:[-*+•]|\d{1,3}[.)]) +(?:\[(?P<mark>.)\](?: +|$))?(?P<text>.*)")
_STEP = re.compile(r"[*_]*(?:[^\W\d]+ ?)?(\d+)\.\d+")
_LAYER = r"L[1-4](?![\da-z])"
_LAYER_TITLE = re.compile(rf"(?i)^[\W\d]*{_LAYER}|\({_LAYER}\)|[:—–-] {_LAYER}$")
_LAYER_NAMES = {"L1": "build", "L2": "unit", "L3": "chain|integration", "L4": "end.to.end|e2e"}
_LAYER_LABEL = re.compile(rf"(?i)[*_]*({_LAYER})(?:[^:：`→]{{0,24}}[:：]|[*_]* +(?=`))[*_]* *")
_SKIP = re.compile(r"(?i)^[\W_]*(?:reason for skipping|skip(?:ped|ping)?|n/a|none|not (?:needed|applicable))\b|跳过")
_GATE = re.compile(
    r"(?i)(?P<word>[^\W\d_]+ +)?(?<![^\W_])gate(?: 3)? result[*_ ]*[:：][^\w<]*_*(?P<result>PASS|FAIL)"
    r"(?! ?(/|\||or) ?(PASS|FAIL))"
)
_HOPE = re.compile(r"(?i)(for|until|before|once|when|if|a|no|not|without|(need|expect|await|want|write|append)\w*) +")
_FILLER = re.compile(
    rf"(?i)^([^\w`]|_|{_LAYER}(?! (?!and )\w)"
    r"|(reason( for)?|skip\w*|n/a|none|not (needed|applicable)|and)\b|跳过|原因|理由|的)*"
)
_RISK = re.compile(r"(?i)^\W*risk\b|\b(flagged|cannot (be )?(pre-?)?verif\w+|monitor)\b|风险")


@dataclass(frozen=True)
class Step:
    text: str
    line: int
    ticked: bool | None  # None: it has no box.


@dataclass(frozen=True)
class Phase:
    number: int
    title: str
    steps: tuple[Step, ...]
    section: Section | None

    @property
    def open_steps(self) -> list[Step]:
        return [step for step in self.steps if step.ticked is False]


@dataclass(frozen=True)
class Assumption:
    check: Check
    is_risk: bool
    result: str
    table: Table | None


class Document:
    def __init__(self, page: Page) -> None:
        self.page = page

    @property
    def status(self) -> str:
        return status_of(self.page.text)

    @property
    def title(self) -> str:
        heading = self.page.title
        return re.sub(r"(?i)^(plan|subtask)[ \d]*[:：—–-] *", "", heading.title) if heading else ""

    def text_of(self, pattern: str) -> str:
        return self.page.body(self.page.find(pattern)).strip()

    @cached_property
    def gate_results(self) -> list[str]:
        """Text that only speaks of a gate result is none: a step, a code span, and outside the log a table or prose."""
        results = []
        for index, line in enumerate(self.page.prose):
            bare = line.strip(" -`") if re.fullmatch(rf"[ -]*{CODE}", line) else masked(line)
            for found in () if re.match(r" *[-*+] +\[ \]", line) else _GATE.finditer(bare):
                is_prose = found["word"] or line.lstrip().startswith("|")
                if not is_prose or (self._is_in(index, LOG) and not _HOPE.fullmatch(found["word"] or "")):
                    results.append(found["result"].upper())
        return results

    @cached_property
    def phases(self) -> list[Phase]:
        plan = self.page.find(STEPS)
        parts = [s for s in self.page.sections if plan and s.start in plan and s.level == plan.level + 1]
        grouped: dict[tuple[int, Section | None], list[Step]] = {}
        for index, item in self._items:
            around = self._around(index)
            named = next(((s, found[1]) for s in around if (found := PHASE.match(s.title))), None)
            is_check = self._layers_at(index) or (not named and _LAYER_LABEL.match(item["text"]))
            numbered = _STEP.match(item["text"])
            is_told = self._is_record(index) and not (named and numbered and item["mark"] == " ")
            if is_check or is_told or (item["mark"] is None and item[0].startswith("  ")):
                continue
            key: tuple[int, Section | None]
            if named:
                key = (_number(named[1]), named[0])
            elif numbered and (index in plan if plan else item["mark"] and not self._is_in(index, ACCEPTANCE)):
                key = (int(numbered[1]), around[0] if around else None)
            elif plan and index in plan:
                # Without a heading, a phase may be a line or an item of its own.
                above = (re.sub(r"\[.\]", "", line) for line in self.page.prose[index : plan.start : -1])
                number = next((_number(found[1]) for line in above if (found := PHASE.match(line))), 1)
                key = next(((n, part) for n, part in enumerate(parts, 1) if index in part), (number, plan))
            else:
                continue
            grouped.setdefault(key, []).append(Step(self._wrapped(index, item["text"]), index, _ticked(item)))
        return [
            Phase(number, _phase_title(section) if section != plan else "", tuple(steps), section)
            for (number, section), steps in grouped.items()
        ]

    @cached_property
    def checks(self) -> list[Check]:
        """Those of the layers, lowest layer first."""
        found: dict[str, list[Check]] = {layer: [] for layer in LAYERS}
        for index, (layer, *_), text, ticked in self._layer_lines:
            if ticked is None and (_SKIP.search(masked(text)) or is_blank(text)):
                continue
            if ticked and _SKIP.search(text) and "`" not in text:
                continue
            for part in re.split(rf"(?<=\S)[;,] +(?=`[^`]+` *{ARROW})", text) if ticked is None else [text]:
                command, expected, tolerance = split_check(part)
                name = f"{layer}.{len(found[layer]) + 1}"
                if command or ticked is not None:
                    found[layer].append(Check(name, command, expected, tolerance, layer, part, index, ticked))
        return [check for checks in found.values() for check in checks]

    def layer(self, name: str) -> list[Check]:
        """With the checks under a heading that it shares, such as "L2 + L3"."""
        lines = {index for index, layers, _, _ in self._layer_lines if name in layers}
        return [check for check in self.checks if check.line in lines]

    def layer_section(self, name: str) -> Section | None:
        titled = (section for section, layers in self._layer_sections.items() if name in layers)
        return next((section for section in titled if not self._is_record(section.start)), None)

    @cached_property
    def wishes(self) -> list[tuple[str, str]]:
        """What a layer asks for in words alone."""
        commanded = {check.line for check in self.checks}
        lines = ((index, layers[0], text) for index, layers, text, _ in self._layer_lines if index not in commanded)
        return [(layer, text) for _, layer, text in lines if not (_SKIP.search(masked(text)) or is_blank(text))]

    @cached_property
    def skipped(self) -> dict[str, str]:
        """The reason for each layer that is skipped with one."""
        reasons: dict[str, str] = {}
        for index, line in enumerate(self.page.prose):
            text = re.sub(r"^[\s>#*_+-]*(\[.\] *)?", "", line)
            label = _LAYER_LABEL.match(text)
            rest = text[label.end() :] if label else re.sub(rf"(?i)^{_LAYER}[\w -]*?\W*(?=skip)", "", text)
            if self._is_record(index) or not _SKIP.search(masked(rest)):
                continue
            head = re.split(r"[:：]", text)[0]
            named = re.findall(_LAYER, (label[1] if label else head).upper()) or self._layers_at(index)
            reason = _FILLER.sub("", rest).rstrip(")*_ ")
            if reason and "<fill" not in rest and not is_blank(reason):
                reasons |= dict.fromkeys(named, reason)
        return reasons

    @cached_property
    def criteria(self) -> list[Check]:
        found = []
        for table in self.page.tables:
            run, expect = (
                table.column("measurement|command|测量|命令", first=1),
                table.column("expect|target|预期|期望"),
            )
            is_titled = self._is_in(table.start, ACCEPTANCE, innermost=True)
            if run is None or expect is None or not (is_titled or table.column("tolerance|measurement|容差")):
                continue
            name = int(table.header[0] in ("#", "No", "ID"))
            margin = table.column("tolerance|容差")
            for index, cells in table.rows.items():
                if not (is_blank(cells[name]) and is_blank(cells[run])) and not _is_none(cells[name]):
                    tolerance = cells[margin] if margin and re.search("[1-9]", cells[margin]) else ""
                    command = command_in(cells[run])
                    found.append(Check(cells[name], command, cells[expect], tolerance, "L4", cells[run], index))
        section = self.page.find(ACCEPTANCE)
        for index, item in self._items if section and not found else ():
            if section and index in section and not (is_blank(item["text"]) or _is_none(item["text"])):
                command, expected, tolerance = split_check(item["text"]) if "`" in item["text"] else ("", "", "")
                found.append(Check(item["text"], command, expected, tolerance, "L4", item["text"], index))
        return found

    @cached_property
    def assumptions(self) -> list[Assumption]:
        section, found = self.page.find(ASSUMPTIONS), []
        for table in (t for t in self.page.tables if section and t.start in section and len(t.header) > 1):
            name = int(table.header[0] in ("#", "No", "ID"))
            method = table.column("verif|command|check|experiment|验证", first=name + 1) or name + 1
            result, expect = table.column("^result|^actual|结果", first=method + 1), table.column("^expect", first=1)
            for index, cells in table.rows.items():
                if method < len(cells) and not (is_blank(cells[name]) or _is_none(cells[name])):
                    check = _assumed(cells[name], cells[method], index, cells[expect] if expect else "")
                    is_risk = not check.command and any(map(_RISK.search, cells[name + 1 :]))
                    found.append(Assumption(check, is_risk, cells[result] if result else "", table))
        for index, item in self._items if section and not found else ():
            if section and index in section and not _is_none(text := item["text"]):
                last = re.search(r"(?i)(?:[:：(—–]| -|verif\w+ (?:by|with)) *(?=`)", masked(text))
                check = _assumed(text, text[last.end() :] if last else "", index)
                found.append(Assumption(check, bool(re.search(r"(?i)\brisk\b", text)), "", None))
        return found

    @cached_property
    def coverage_table(self) -> Table | None:
        tables = (t for t in self.page.tables if t.column(r"\bfiles?\b|文件") in (0, 1))
        return next((t for t in tables if t.column("verif|check|test|cover|验证", first=1)), None)

    @cached_property
    def files(self) -> dict[str, str]:
        """Each file or glob that is to change, with what the document names as its check."""
        section, found = self.page.find(FILES), dict[str, str]()
        tables = [table for table in self.page.tables if section and table.start in section]
        for index, item in self._items if section else ():
            if section and index in section:
                found |= dict.fromkeys(_paths(item["text"])[:1], "")
        for table in [*tables, *filter(None, [self.coverage_table])]:
            path, check = (
                table.column(r"\bfiles?\b|path|文件") or 0,
                table.column("verif|check|test|cover|验证", first=1),
            )
            for cells in table.rows.values():
                found |= dict.fromkeys(_paths(cells[path]), cells[check] if check else "")
        return found

    @cached_property
    def silent_table(self) -> Table | None:
        return next((t for t in self.page.tables if t.column("silent", first=1) and len(t.header) > 2), None)

    def names_a_check(self, text: str) -> bool:
        """Whether the text points at a check that exists: by its layer, as in "L2" or "L2.1", or by its command."""
        for layer, number in re.findall(rf"\b({_LAYER})(?:\.(\d+))?", text):
            if len([check for check in self.layer(layer) if check.command]) >= int(number or 1):
                return True
        return any(check.command and check.command in text for check in self.checks)

    @cached_property
    def _items(self) -> list[tuple[int, re.Match[str]]]:
        return [(index, item) for index, line in enumerate(self.page.prose) if (item := _ITEM.fullmatch(line))]

    @cached_property
    def _layer_lines(self) -> list[tuple[int, list[str], str, bool | None]]:
        return sorted([*self._scan_layers(), *self._layer_rows()], key=lambda found: found[0])

    def _layer_rows(self) -> Iterator[tuple[int, list[str], str, None]]:
        """Those of a table such as "Layer | Command | Expected"."""
        for table in self.page.tables:
            run, expect = table.column("^command|命令"), table.column("expect|预期|期望")
            for index, cells in table.rows.items() if run is not None and not self._is_record(table.start) else ():
                layers = re.findall(rf"^\W*({_LAYER})", cells[0]) or self._layers_at(index)
                if layers and self._is_in(index, VERIFICATION) and not self._is_in(index, "traceab|coverage"):
                    yield index, layers, cells[run or 0] + (f" → {cells[expect]}" if expect else ""), None

    def _scan_layers(self) -> Iterator[tuple[int, list[str], str, bool | None]]:
        """Each line that belongs to a layer, by the heading above it or by a label such as "L2:"."""
        labelled: list[str] = []
        headings, box_indent = {section.start for section in self.page.sections}, None
        for index, line in enumerate(self.page.prose):
            if index in headings:
                labelled, box_indent = [], None
            if not line or index in headings or line.lstrip().startswith(("|", ">")) or self._is_record(index):
                continue
            item, indent = _ITEM.fullmatch(line), len(line) - len(line.lstrip())
            text, ticked = (item["text"], _ticked(item)) if item else (line.strip(), None)
            if ticked is None and box_indent is not None and indent > box_indent:
                continue
            label = _LAYER_LABEL.match(text)
            if label and not any(PHASE.match(section.title) for section in self._around(index)):
                labelled, text = [label[1].upper()], text[label.end() :]
            elif not item and not (text.startswith("`") and not indent and re.search(ARROW, masked(text))):
                continue
            # A command that the verification plan puts in no layer is still run. It cannot stand for L3 or L4.
            is_loose = "`" in text and (ticked is not None or text.startswith("`")) and self._is_loose(index, text)
            if layers := labelled or self._layers_at(index) or ["L2"] * is_loose:
                box_indent = indent if ticked is not None else None
                yield index, layers, self._wrapped(index, text) if item and text else text, ticked

    def _is_loose(self, index: int, text: str) -> bool:
        around = self._around(index)
        is_verification = self._is_in(index, VERIFICATION) and not any(PHASE.match(s.title) for s in around)
        is_other = self._is_in(index, f"{ASSUMPTIONS}|{ACCEPTANCE}|traceab|coverage|silent")
        return is_verification and not is_other and " " in split_check(text)[0]

    def _wrapped(self, index: int, text: str) -> str:
        """With the lines that the item wraps onto, and an "Expected" that stands under it."""
        for line in self.page.prose[index + 1 : index + 12]:
            item = _ITEM.fullmatch(line)
            if not line.startswith(" ") or (item and not re.match(r"(?i)[*_]*expect", item["text"])):
                break
            text += " " + (item["text"] if item else line.strip())
        return text

    def _around(self, index: int) -> list[Section]:
        """The sections that hold the line, innermost first."""
        title = self.page.title
        return [s for s in reversed(self.page.sections) if index in s and s != title]

    def _is_in(self, index: int, pattern: str, *, innermost: bool = False) -> bool:
        sections = self._around(index)[: 1 if innermost else None]
        return any(re.search(pattern, section.title, re.IGNORECASE) for section in sections)

    def _layers_at(self, index: int) -> list[str]:
        return next((self._layer_sections[s] for s in self._around(index) if s in self._layer_sections), [])

    @cached_property
    def _layer_sections(self) -> dict[Section, list[str]]:
        found: dict[Section, list[str]] = {}
        for section in self.page.sections:
            title, is_verification = section.title.upper(), self._is_in(section.start, VERIFICATION)
            title = re.sub(r"(?:LAYER|LEVEL) ?(?=[1-4])", "L", title) if is_verification else title
            if PHASE.match(title) and self._is_in(section.start, STEPS) and not is_verification:
                continue
            if _LAYER_TITLE.search(title):
                span = re.search(r"L([1-4]) ?[-–~] ?L([1-4])", title)
                numbers = range(int(span[1]), int(span[2]) + 1) if span else ()
                found[section] = [f"L{number}" for number in numbers] or re.findall(_LAYER, title)
            elif is_verification and not any(section.start in outer for outer in found):
                for layer in (n for n, name in _LAYER_NAMES.items() if re.match(rf"(?i)\W*({name})\b", title)):
                    found[section] = [layer]
        return found

    def _is_record(self, index: int) -> bool:
        """Whether the line tells of what happened, and so asks for nothing."""
        titles = [s.title for s in self._around(index) if not (PHASE.match(s.title) or s in self._layer_sections)]
        records = "|".join((RESULTS, CONFIDENCE, SELF_CHECK, LOG, POSITIONING, "^findings"))
        asking = r"(?i)verification|验证|^\W*(tests|plan) *(&|\+|and )|^subtask\b"
        return any(re.search(records, title, re.IGNORECASE) and not re.search(asking, title) for title in titles)


def _ticked(item: re.Match[str]) -> bool | None:
    return None if item["mark"] is None else item["mark"] in "xX✓✔"


def _number(text: str) -> int:
    return int(text) if text.isdigit() else "一二三四五六七八九".index(text) + 1


def _phase_title(section: Section | None) -> str:
    return PHASE.sub("", section.title).lstrip(" :：.—–-") if section else ""


def _is_none(text: str) -> bool:
    return bool(re.match(r"(?i)\W*(none\W*$|n/a|no (external dep|quantitative metric|assumption)|无)", text))


def _assumed(words: str, method: str, index: int, expected: str = "") -> Check:
    command, said, tolerance = ("", "", "") if re.match(r"(?i)\W*risk\b", method) else split_check(method)
    return Check(words, command, said or expected, tolerance, text=method, line=index)


def _paths(cell: str) -> list[str]:
    spans = [span["code"] for span in re.finditer(CODE, cell)] or [p.split()[0] for p in cell.split(",") if p.strip()]
    return [re.sub(r":[\d-]*$", "", span.strip()).removeprefix("./") for span in spans if not is_blank(span)]
