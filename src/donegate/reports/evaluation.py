"""An evaluation's result as text, JSON, YAML, Markdown and JUnit. In each, other people's text stays text."""

import io
import json
import re
from collections.abc import Callable, Iterator

import msgspec

from donegate.criteria.outcome import EvaluationResult, Measured
from donegate.system.markdown.code import code_span
from donegate.system.text import one_line


def as_text(result: EvaluationResult) -> str:
    lines = [_headline(result)]
    if result.next_action.options:
        lines += ["", "You decide", *(f"- {option}" for option in result.next_action.options)]
    if steps := [(severity, item) for severity, items in result.feedback.items() for item in items]:
        lines += ["", "You next"]
    for number, (severity, item) in enumerate(steps, 1):
        lines.append(f"{number}. {one_line(item.remediation, 500)}")
        lines.append(f"   {severity} · {item.assign_to} · {item.location} · {item.issue}")
    if result.concerns:
        lines += ["", "Concerns", *(f"! {concern}" for concern in result.concerns)]
    width = min(max(len(row.indicator) for _, row in _rows(result)), 40)
    for category, rows in result.indicator_results.items():
        lines += ["", category.capitalize()] if rows else []
        for row in rows:
            lines.append(f"{'✓' if row.status == 'PASS' else '✗'} {row.indicator:{width}}  {row.actual}")
            if row.status == "FAIL" and row.evidence != row.actual:
                # The bar keeps a line of output from passing for one of ours, or for a CI service's command.
                lines += [f"  │ {line}" for line in row.evidence.splitlines()]
    return "\n".join(lines)


def as_json(result: EvaluationResult) -> str:
    return json.dumps(_document(result), indent=2)


def as_yaml(result: EvaluationResult) -> str:
    from ruamel.yaml import YAML

    yaml, out = YAML(), io.StringIO()
    yaml.width = 2**30
    # Every text is quoted, since a YAML 1.1 reader takes a bare `no` for false and `1:30` for 90.
    yaml.dump(_quoted(_document(result)), out)
    return out.getvalue().rstrip("\n")


def as_markdown(result: EvaluationResult) -> str:
    lines = [f"## {_headline(result)}"]
    if result.next_action.options:
        lines += ["", "### You decide", "", *(f"- {option}" for option in result.next_action.options)]
    for severity, items in result.feedback.items():
        lines += ["", f"### {severity.capitalize()}", ""] if items else []
        lines += [
            f"- {_code(item.issue)} at {_code(item.location)}. For {_code(item.assign_to or '')}: "
            f"{_code(item.remediation)}"
            for item in items
        ]
    if result.concerns:
        lines += ["", "### Concerns", "", *(f"- {code_span(concern)}" for concern in result.concerns)]
    lines += ["", "| Status | Category | Indicator | Target | Actual | Evidence |", "|---|---|---|---|---|---|"]
    for category, row in _rows(result):
        cells = (_code(cell).replace("|", "\\|") for cell in (row.indicator, row.target, row.actual, row.evidence))
        lines.append(f"| {row.status} | {category} | {' | '.join(cells)} |")
    return "\n".join(lines)


def as_junit(result: EvaluationResult) -> str:
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    def counts(rows: tuple[Measured, ...]) -> dict[str, str]:
        return {"tests": str(len(rows)), "failures": str(sum(row.status == "FAIL" for row in rows)), "errors": "0"}

    suites = Element("testsuites", counts(tuple(row for _, row in _rows(result))), name="donegate evaluate")
    for category, rows in filter(lambda group: group[1], result.indicator_results.items()):
        suite = SubElement(suites, "testsuite", counts(rows), name=category)
        for row in rows:
            case = SubElement(suite, "testcase", classname=category, name=row.indicator)
            if row.status == "FAIL":
                SubElement(case, "failure", message=f"{row.actual} (target: {row.target})").text = row.evidence
            else:
                SubElement(case, "system-out").text = row.evidence
    indent(suites)
    xml = re.sub("[\ufffe\uffff]", "", tostring(suites, encoding="unicode"))
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + xml.encode("ascii", "xmlcharrefreplace").decode()


FORMATS: dict[str, Callable[[EvaluationResult], str]] = {
    "text": as_text,
    "json": as_json,
    "yaml": as_yaml,
    "markdown": as_markdown,
    "junit": as_junit,
}


def _headline(result: EvaluationResult) -> str:
    summary, iteration = result.summary, result.iteration
    total = summary.passed_count + summary.failed_count
    line = f"{result.overall_verdict}: {summary.passed_count} of {total} passed ({summary.pass_rate})"
    if result.overall_verdict == "PASS":
        return line
    return f"{line} · iteration {iteration.current} of {iteration.max}: {iteration.focus.lower()}"


def _rows(result: EvaluationResult) -> Iterator[tuple[str, Measured]]:
    return ((category, row) for category, rows in result.indicator_results.items() for row in rows)


def _document(result: EvaluationResult) -> object:
    return msgspec.to_builtins({"evaluation_result": result})


def _quoted(value: object) -> object:
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    if isinstance(value, dict):
        return {key: _quoted(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_quoted(inner) for inner in value]
    return DoubleQuotedScalarString(value) if isinstance(value, str) and value not in ("PASS", "FAIL") else value


def _code(text: str) -> str:
    return code_span(one_line(text, 600))
