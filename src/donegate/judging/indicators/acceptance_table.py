"""Markdown tables with the columns Metric, Measurement, Expected and Tolerance.

Rows are split here and not by the Markdown parser, which cuts a command at an unescaped pipe and silently drops
surplus cells and the rows after a blank line. A criterion that is dropped is a false pass.
"""

import difflib
import html
import re
from collections.abc import Iterator
from typing import Any

from donegate.errors import UserError
from donegate.judging.indicators.criteria import Locate
from donegate.text import plain

_COLUMNS = {
    **dict.fromkeys(("metric", "metrics", "indicator", "criterion", "criteria", "name"), "name"),
    **dict.fromkeys(("measurement", "measurement method", "measurement command", "command", "run"), "run"),
    **dict.fromkeys(("expected", "expected value", "expected result", "expect", "target"), "expect"),
    **{key.replace("_", " "): key for key in ("tolerance", "category", "severity", "assign_to", "remediation")},
    "extract": "extract",
}
_NEEDED = {"name": "Metric", "run": "Measurement", "expect": "Expected"}
_CODE = r"(?<!`)(?P<ticks>`+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
_PIECE = re.compile(rf"\\.|{_CODE}|.")
_RULE = re.compile(r"[\s|:]*[-–—][-–—\s|:]*")


def read_acceptance_tables(text: str, name: str) -> tuple[dict[str, Any], Locate]:
    rows = list(_rows(_prose_lines(plain(text)), name))
    if not rows:
        raise UserError(
            f"{name}:1: there is no acceptance table with a row in it, outside code blocks. "
            "Add one with the columns Metric, Measurement, Expected and Tolerance."
        )
    tables = [_indicator(cells, f"{name}:{line}") for line, cells in rows]
    return {"indicator": tables}, lambda index, key: rows[index][0]


def _prose_lines(text: str) -> list[str]:
    """The lines, with code blocks and comments blanked, and without the marks of a block quote."""
    from markdown_it import MarkdownIt

    lines = text.split("\n")
    for token in MarkdownIt().parse(text):
        if token.map and (token.type in ("fence", "code_block") or token.content.lstrip().startswith("<!--")):
            lines[token.map[0] : token.map[1]] = [""] * (token.map[1] - token.map[0])
    return [re.sub(r"^[\s>]+", "", line).rstrip() for line in lines]


def _rows(lines: list[str], name: str) -> Iterator[tuple[int, dict[str, str]]]:
    filled = [(number, line) for number, line in enumerate(lines, 1) if line]
    columns: list[str | None] = []
    for index, (number, line) in enumerate(filled):
        following = filled[index + 1][1] if index + 1 < len(filled) else ""
        after_gap = number == 1 or not lines[number - 2]
        if re.match("#+ [^|]*$", line) or (after_gap and not line.startswith("|")):
            columns = []
        if "|" not in line or _RULE.fullmatch(line):
            continue
        cells = _cells(line)
        if "|" in following and _RULE.fullmatch(following) and (after_gap or not columns):
            columns = _header(cells, f"{name}:{number}")
        elif columns and any(cells):
            if any(cells[len(columns) :]):
                raise UserError(
                    f"{name}:{number}: this row has more cells than the header. "
                    "Put the command in backticks, or write each | in it as \\|."
                )
            yield number, {key: cell for key, cell in zip(columns, cells, strict=False) if key}


def _cells(line: str) -> list[str]:
    cells = [""]
    for piece in _PIECE.finditer(line.removeprefix("|")):
        if piece[0] == "|":
            cells.append("")
        else:
            cells[-1] += piece[0].replace("\\|", "|")
    return [cell.strip() for cell in (cells if cells[-1] else cells[:-1])]


def _header(cells: list[str], place: str) -> list[str | None]:
    """The key of each column; nothing for a table that is about something else."""
    titles = [" ".join(re.findall(r"[^\W_]+", re.sub(r"\(.*\)|/.*", "", cell).lower())) for cell in cells]
    columns = [_COLUMNS.get(title) for title in titles]
    if not {"measurement", "tolerance"} & set(titles) and not _NEEDED.keys() <= set(columns):
        return []
    if len(_NEEDED.keys() & set(columns)) < 2:
        return []
    for cell, title, key in zip(cells, titles, columns, strict=True):
        if key is None and (near := difflib.get_close_matches(title, _COLUMNS, 1, 0.8)):
            raise UserError(f'{place}: unknown column "{cell}". Did you mean {near[0].capitalize()}?')
        if key and columns.count(key) > 1:
            raise UserError(f'{place}: another column means the same as "{cell}". Rename or remove one of them.')
    for key, title in _NEEDED.items():
        if key not in columns:
            raise UserError(f"{place}: this table has no {title} column. Add one.")
    return columns


def _indicator(cells: dict[str, str], place: str) -> dict[str, Any]:
    table: dict[str, Any] = {key: _words(cell) for key, cell in cells.items() if cell.strip("-–— ")}
    for key, title in _NEEDED.items():
        if key not in table and not (key == "expect" and _is_manual(table["run"])):
            hint = ' For a command that only has to succeed, write "exit 0".' if key == "expect" else ""
            raise UserError(f"{place}: this row has no {title}. Fill it in.{hint}")
    if _is_manual(table["run"]):
        return {key: table[key] for key in table.keys() - {"run", "expect", "tolerance"}} | {"manual": True}
    table["run"] = _command(cells["run"], place)
    if re.fullmatch(r"exits? ?(code|status)?:? ?=* ?0", table["expect"], re.IGNORECASE):
        return {key: table[key] for key in table.keys() - {"expect", "tolerance"}}
    return table


def _is_manual(measurement: str) -> bool:
    return re.fullmatch(r"manual(ly| check| review| verification)?( ?[:(].*)?", measurement, re.IGNORECASE) is not None


def _command(cell: str, place: str) -> str:
    if "`" not in cell:
        tagged = re.fullmatch("<code>(.*)</code>", cell)
        return html.unescape(tagged[1]) if tagged else cell
    span = re.search(_CODE, cell)
    if not span or not re.fullmatch(r"(?i:run:?)?[\s*_]*(\([^`]*\))?\.?", cell[: span.start()] + cell[span.end() :]):
        raise UserError(f"{place}: Measurement is not one command. Put all of it in one pair of backticks.")
    return span["code"].strip()


def _words(cell: str) -> str:
    """The cell as it reads, without emphasis, backticks, escapes and entities."""
    while emphasis := re.fullmatch(r"(\*\*|\*|__|_)(\S(?:.*\S)?)\1", cell):
        cell = emphasis[2]
    cell = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), cell) if "`" not in cell else cell
    marks = rf"{_CODE}|\\(?P<escaped>[<>*_~#])|\*\*(?P<bold>[^*`]+)\*\*"
    return re.sub(marks, lambda found: (found["code"] or found["escaped"] or found["bold"]).strip(), cell)
