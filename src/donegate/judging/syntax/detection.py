"""Follows the answer to "are tests running?" through variables and functions, to see what it decides."""

import re
from collections.abc import Iterator
from typing import Literal

from donegate.judging.syntax.expressions import AND, BLOCKS, OR, binary, callee, dotted, member_of, statements
from donegate.judging.syntax.model import Hit, Source
from donegate.judging.syntax.tree import Node

_Effect = Literal["output", "unclear", "behaviour"]
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_OUTPUT = re.compile(
    r"log(s|ger|gers|ging|level|f|ln)?|[sz]log|logrus|loguru|structlog|zerolog|verbos\w+|quiet|silen\w+|mute|debug"
    r"|(filter)?warn\w*|[ef]?print(f|ln)?|console|stderr|trac(e|ing)|progress|spinner|tqdm|banner"
    r"|morgan|pino|winston|dbg|deprecat\w+"
)
_NOT_OUTPUT = re.compile(r"(?i)(math|np|numpy|torch)\.|_?(parse|read|load|count|sum|merge|split|find|search|validate)")
_COLOUR = re.compile(r"(?i)(use|no|force|enable|disable)_?colou?r|colou?ri[sz]e")
_LEVEL = re.compile(r"(?i)(\w+\.)?(logging|slog|logrus|zerolog|log)\.\w+|(log::)?Level(Filter)?::\w+|io\.Discard")
_LEVEL_NAMES = ("silent", "debug", "info", "warn", "warning", "error", "critical", "fatal", "trace")
_START_UP = re.compile(r"(?i)\b(listen|main|start\w*|serve\w*|bootstrap|\w*dotenv\w*|sentry\w*|\w*telemetry\w*)\b")
_BRANCHES = {"if_statement", "elif_clause", "if_expression", "while_statement", "while_expression"}
_SWITCHES = {"switch_statement", "match_statement", "match_expression", "expression_switch_statement"}
_CHOICES = {"conditional_expression", "ternary_expression"}
_ASSIGNMENTS = {
    *("assignment", "assignment_expression", "assignment_statement", "variable_declarator", "short_var_declaration"),
    *("var_spec", "const_spec", "let_declaration", "const_item", "static_item", "public_field_definition"),
    "field_definition",
}
_KEYED = {"pair", "keyword_argument", "keyed_element", "field_initializer"}
_RETURNS = {"return_statement", "return_expression"}


def is_logging(name: str) -> bool:
    """Whether a name is about what gets printed: `logger.info`, `LOG_LEVEL`, `setVerbose`."""
    name = re.sub(r"""(["'`]).*?\1""", "", name)
    if _NOT_OUTPUT.match(name):
        return False
    return any(_OUTPUT.fullmatch(word.lower()) for word in _WORD.findall(name)) or bool(_COLOUR.search(name))


def detections(source: Source) -> Iterator[Hit]:
    for probe in source.language.cheats.probes(source):
        pending: list[tuple[Node, tuple[int, ...]]] = [(probe, (probe.line,))]
        seen = {probe}
        while pending:
            node, lines = pending.pop()
            outcome = _outcome(source, node)
            if isinstance(outcome, Node):
                uses = _uses(source, outcome)
                pending += [(use, (*lines, use.line)) for use in uses if use not in seen]
                seen.update(uses)
                outcome = "output" if uses or is_logging(outcome.text) else "unclear"
            if outcome != "output":
                shown = next((n for n in node.ancestors() if n.parent and n.parent.kind in BLOCKS), node.parent)
                shown = shown if shown and shown.line == node.line else node
                yield Hit("test-detection", shown, outcome == "behaviour", (*lines, *_governed_lines(node)))


def _governed_lines(node: Node) -> range:
    """New code in an old test-only branch counts as new."""
    for branch in node.ancestors():
        if branch.kind in _BRANCHES and (condition := branch.field("condition")) and condition.holds(node):
            return range(branch.line, (branch.field("consequence") or branch).last_line + 1)
    return range(0)


def _outcome(source: Source, node: Node) -> _Effect | Node:
    """What the value decides, or the name under which it is kept."""
    chosen = mixed = False
    for parent in node.ancestors():
        if parent.kind in _BRANCHES | _SWITCHES and node.kind not in BLOCKS:
            return "output" if is_logged(source, parent) else _branch_effect(source, parent)
        if _is_output(source, parent) and (chosen or parent.kind not in _ASSIGNMENTS):
            return "output"
        if parent.kind in _ASSIGNMENTS and (target := _target(parent)):
            return "behaviour" if chosen else target
        if function := _returning(source, parent, node):
            name = name_of(function)
            if chosen or mixed:
                return "output" if name and is_logging(name.text) else "behaviour"
            return name or "unclear"
        if parent.kind == "expression_statement" or parent.kind in BLOCKS:
            return _statement_effect(source, node, chosen)
        chosen = chosen or parent.kind in _CHOICES
        mixed = mixed or _mixes_with_input(source, parent, node)
        node = parent
    return "unclear"


def _is_output(source: Source, node: Node) -> bool:
    """Whether a call, an assignment or a choice between two values is about what gets printed."""
    if node.kind in _CHOICES and len(parts := node.parts) == 3:
        return all(_is_level(part) for part in (parts[int(node.kind == "ternary_expression")], parts[2]))
    return is_logging(name := _destination(source, node)) or bool(re.search(r"(?i)(^|\.|set_?)level$", name))


def _is_level(value: Node) -> bool:
    return bool(_LEVEL.fullmatch(dotted(value))) or (value.string or "").lower() in _LEVEL_NAMES


def _statement_effect(source: Source, expression: Node, chosen: bool) -> _Effect:
    """For `testing and act()`, and for a value that is passed on."""
    if (operation := binary(expression)) and operation[1] in (*AND, *OR):
        return "output" if only_logs(source, [operation[2]]) else "behaviour"
    return "behaviour" if chosen else "unclear"


def _mixes_with_input(source: Source, operation: Node, operand: Node) -> bool:
    """As in `return testing or is_valid(argument)`."""
    function = operation.inside(*source.language.functions) if binary(operation) else None
    parameters = function.field("parameters", "parameter") if function else None
    others = {word for part in operation.parts if part is not operand for word in part.words()} if parameters else set()
    return parameters is not None and bool(others & (source.bound_in(parameters) | {parameters.text}))


def _returning(source: Source, parent: Node, node: Node) -> Node | None:
    """The function whose result `node` is."""
    functions = source.language.functions
    if parent.kind in _RETURNS:
        return parent.inside(*functions)
    if parent.kind in functions:
        return None if parent.parent and parent.parent.kind in ("arguments", "argument_list") else parent
    is_tail = parent.kind == "block" and parent.parent is not None and parent.parent.kind == "function_item"
    return parent.parent if is_tail else None


def name_of(function: Node) -> Node | None:
    """A function's own name, or that of the variable or key that holds it."""
    holder = function.parent
    if holder and holder.kind == "expression_list":
        holder = holder.parent
    held = _target(holder) if holder and holder.kind in _ASSIGNMENTS | _KEYED else None
    return function.field("name") or held


def _target(assignment: Node) -> Node | None:
    target = assignment.field("left", "name", "pattern", "key", "property", "field")
    return target or (assignment.parts[0] if assignment.parts else None)


def _destination(source: Source, node: Node) -> str:
    """The function that a call calls, or the name that an assignment sets."""
    if node.kind in source.language.calls:
        return callee(node)
    return dotted(_target(node)) if node.kind in _ASSIGNMENTS | _KEYED else ""


def is_logged(source: Source, branch: Node) -> bool:
    """Whether the branch is in a logging function, or its value goes to the log."""
    for node in branch.ancestors():
        if node.kind in source.language.functions:
            return (name := name_of(node)) is not None and is_logging(name.text)
        if _is_output(source, node):
            return True
    return False


def _uses(source: Source, target: Node) -> list[Node]:
    """Where the name that `target` binds is read."""
    names = [node for node in target.walk() if node.is_name and node.text != "_"]
    if not names:
        return []
    name = names[-1]
    binding = target.parent if target.parent and target.parent.kind in source.language.functions else target
    function = None if member_of(name) else binding.inside(*source.language.functions)
    if function and (name.text not in source.bound_in(function) or any(function.find("global_statement"))):
        function = None
    uses = (use for use in source.mentions[name.text] if use is not name and (not function or function.holds(use)))
    return [use for use in uses if not _is_written(use) and not use.inside("export_clause")]


def _is_written(name: Node) -> bool:
    node = name.parent if name.parent and member_of(name) else name
    holder = node.parent
    if holder is None or holder.kind == "global_statement":
        return True
    return holder.kind in _ASSIGNMENTS | _KEYED and _target(holder) is node


def _branch_effect(source: Source, branch: Node) -> _Effect:
    arms = _arms(branch)
    if len(arms) == 1 and arms[0].bare.kind in _RETURNS and not arms[0].bare.parts and branch.parent:
        # An early return governs the rest of the block.
        arms = [node for node in branch.parent.parts if node.start >= branch.end]
    if only_logs(source, arms):
        return "output"
    acts = [arm.bare for arm in arms if not only_logs(source, [arm])]
    starts = (
        any(_START_UP.search(callee(n)) for n in act.walk(BLOCKS) if n.kind in source.language.calls) for act in acts
    )
    return "unclear" if any(starts) and not any(act.kind in _RETURNS for act in acts) else "behaviour"


def _arms(branch: Node) -> list[Node]:
    heads = {branch.field(name) for name in ("condition", "initializer", "value", "subject")}
    return [statement for part in branch.parts if part not in heads for statement in statements(part)]


def only_logs(source: Source, code: list[Node]) -> bool:
    """Whether these statements do nothing but print, or set what is printed."""
    pending = list(code)
    while pending:
        node = pending.pop().bare
        if node.kind in _BRANCHES or node.kind in BLOCKS or node.kind.endswith(("_case", "_body", "_default")):
            pending += _arms(node)
        elif node.kind in ("lexical_declaration", "variable_declaration", "var_declaration"):
            pending += node.parts
        elif node.kind not in ("pass_statement", "import_statement") and not _logs(source, node):
            return False
    return True


def _logs(source: Source, node: Node) -> bool:
    if _is_output(source, node) or _LEVEL.fullmatch(dotted(node)):
        return True
    # As in `app.use(morgan("dev"))`, `handler = logging.NullHandler()` and `app.set(silent=True)`.
    given = node.field("arguments")
    values = given.parts if given else node.parts[-1:] if node.kind in _ASSIGNMENTS | _RETURNS else []
    return bool(values) and all(_is_output(source, v.bare) or _LEVEL.fullmatch(dotted(v)) for v in values)
