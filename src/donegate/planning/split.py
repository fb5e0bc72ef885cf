"""A plan as tasks of loop-tasks.md: one for each phase."""

import os
import re
from pathlib import Path

from donegate.planning import depth, drafting
from donegate.planning import document as parts
from donegate.planning.page import Page, code_span
from donegate.taskfiles.queue import DEFAULT_FILE
from donegate.text import one_line


def split(folder: Path, path: Path) -> list[str]:
    """The tasks' ids. They go below what the file holds, unless this plan's are there already."""
    plan, file = drafting.read_plan(path), folder / DEFAULT_FILE
    page = Page.read(file) if file.exists() else Page("# Tasks\n")
    source = f"From {code_span(os.path.relpath(path.resolve(), folder))}"
    if earlier := re.findall(rf"\] (T\d+) \|.*\s+> {re.escape(source)}", page.text):
        return earlier
    first = max(map(int, re.findall(r"\bT(\d+)\b", page.text)), default=0) + 1
    ids = {phase.number: f"T{number}" for number, phase in enumerate(plan.phases, first)}
    context = [plan.text_of(parts.GOAL), plan.text_of(parts.DECISIONS), plan.text_of(parts.ASSUMPTIONS)]
    lines = [f"## {plan.title or path.stem}", ""]
    for phase in plan.phases:
        # The criteria are about the whole, so they belong to the last task, and that waits for all the others.
        is_last = phase is plan.phases[-1]
        needs = [ids[n] for n in (ids if is_last else depth.needs(plan, phase)) if n != phase.number and n in ids]
        title = one_line(depth.NEEDS.sub("", phase.title)) or f"{plan.title or path.stem}, phase {phase.number}"
        lines.append(f"- [ ] {ids[phase.number]} | . | {title}" + (f" - needs {', '.join(needs)}" if needs else ""))
        steps = [f"- {drafting.unnumbered(step.text)}" for step in phase.steps]
        grounding = "\n".join(
            [f"{source}. This task is these steps alone:", *steps, "", "The plan as a whole:", *context]
        )
        lines += [f"  > {line}".rstrip() for line in grounding.strip().splitlines()]
        checks = [*plan.criteria, *(c for c in plan.layer("L4") if c.command)] if is_last else []
        criteria = {c.key: f"{c.name}: {c.written if c.command else c.expected}" for c in reversed(checks)}
        lines += [f"  - [ ] {text}" for text in reversed(criteria.values())]
    page.added("\n".join(lines)).write(file)
    drafting.set_plan_status(path, "ready", "started")
    return list(ids.values())
