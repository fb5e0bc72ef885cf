"""What a planner's reply may change in a subtask document."""

from donegate.planning import document as parts
from donegate.planning.document import LAYERS, SILENT_COLUMNS, Document
from donegate.planning.page import Page, is_blank, row, table_text

_HEADING = "## Verification Plan"


def completed(document: Document, reply: Document) -> Page:
    """With the reply's checks, reasons and analysis added. Nothing that the plan asks for is taken away."""
    known = {check.key for check in document.checks}
    for layer in LAYERS:
        lines = [f"- [ ] {c.written}" for c in reply.checks if c.layer == layer and not c.fault and c.key not in known]
        if not lines and layer in reply.skipped and layer not in document.skipped and layer != "L4":
            lines = [f"Reason for skipping {layer}: {reply.skipped[layer]}"]
        if lines:
            document = Document(_added_to(document, layer, "\n".join(lines)))
    page, table = document.page, document.silent_table
    answers = {cells[0]: cells for cells in reply.silent_table.rows.values()} if reply.silent_table else {}
    for index, cells in table.rows.items() if table else ():
        if table and cells[0] in answers and is_blank(cells[1]):
            page = page.with_cells(index, {1: answers[cells[0]][1], 2: answers[cells[0]][2]})
    listed = {cells[0] for cells in table.rows.values()} if table else set()
    if new := [cells[:3] for step, cells in answers.items() if step not in listed]:
        end = max(table.rows, default=table.start + 1) + 1 if table else 0
        whole = f"### Silent Failures\n\n{table_text(SILENT_COLUMNS, new)}"
        rows = "\n".join(map(row, new))
        page = page.spliced(end, end, rows) if table else page.added_under(parts.VERIFICATION, _HEADING, whole)
    traced = reply.page.find("traceab")
    if traced and any(table.start in traced for table in reply.page.tables):
        page = page.added_under("traceab", "## Traceability", reply.page.body(traced))
    return page


def corrected(document: Document, reply: Document) -> Page:
    """With the reply's criteria, assumptions and layers in place of the old ones: the user has confirmed them."""
    page = document.page
    for pattern in (parts.ACCEPTANCE, parts.ASSUMPTIONS):
        if new := reply.page.find(pattern):
            old = page.find(pattern)
            page = page.with_body(old, reply.page.body(new)) if old else page.added(reply.page.whole(new))
    for layer in LAYERS:
        lines = [f"- [ ] {check.written}" for check in reply.checks if check.layer == layer and not check.fault]
        lines = lines or [f"Reason for skipping {layer}: {why}" for name, why in reply.skipped.items() if name == layer]
        if lines:
            old, text = Document(page).layer_section(layer), "\n".join(lines)
            page = page.with_body(old, text) if old else _added_to(Document(page), layer, text)
    return page


def _added_to(document: Document, layer: str, text: str) -> Page:
    if section := document.layer_section(layer):
        return document.page.added(text, section)
    return document.page.added_under(parts.VERIFICATION, _HEADING, f"### {layer} {LAYERS[layer]}\n\n{text}")
