"""Tests that live inside a source file: Rust's, and Vitest's in-source ones."""

from donegate.judging.syntax.languages import parse, parse_cleanly
from donegate.judging.syntax.model import Item, Source
from donegate.judging.syntax.tree import Edit, apply, insert

_Scope = tuple[str, ...]


def has_inline_tests(path: str, text: str) -> bool:
    source = parse(path, text)
    return source is not None and any(item.inline_test for item in source.items)


def swap_inline_tests(path: str, code: str | None, tests: str | None) -> str | None:
    """`code` with the inline tests of `tests` in place of its own. None if that cannot be done."""
    if code is None or not (has_inline_tests(path, code) or has_inline_tests(path, tests or "")):
        return code
    host, donor = parse_cleanly(path, code), parse_cleanly(path, tests or "")
    if host is None or donor is None:
        return None
    own, given = _blocks(host), _blocks(donor)
    if [(s, _text(host, e)) for s, e in own] == [(s, _text(donor, e)) for s, e in given]:
        return code
    edits = [cut for _, cut in own]
    if tests is not None and _lines(apply(code, edits)) == _lines(apply(tests, [cut for _, cut in given])):
        return tests
    ends = {_place(item): item.node.end - 1 for item in host.items if item.role == "group"}
    for scope, cut in given:
        if scope and scope not in ends:
            return None
        edits.append(insert(ends[scope] if scope else len(code), f"\n{_text(donor, cut)}\n"))
    return apply(code, edits)


def _text(source: Source, span: Edit) -> str:
    return source.text[span.start : span.end].strip()


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def _place(group: Item | None) -> _Scope:
    """The headers of a group and of those around it, which tell two impls of one type apart."""
    groups = [group, *group.groups()] if group else []
    return tuple(" ".join(g.node.text_of(f) for f in ("name", "trait", "type")) for g in groups)


def _blocks(source: Source) -> list[tuple[_Scope, Edit]]:
    """Each outermost piece of test code: where it belongs, and the edit that cuts it out."""
    outermost = {i.node: i for i in source.items if i.inline_test and not (i.parent and i.parent.inline_test)}
    return [(_place(item.parent), Edit(item.start, item.node.end, "")) for item in outermost.values()]
