"""What runs. A plan has steps that cannot be proven one by one, so these join their neighbours in one unit."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from donegate.core.task import Item
from donegate.system.text import one_line
from donegate.taskfiles.contents import Contents, TaskGroup, state_of_all
from donegate.taskfiles.evidence import commands_in
from donegate.taskfiles.graph import MAX_GROUNDING, MAX_NEEDS, find_cycle, in_order_of_needs, too_large
from donegate.taskfiles.step_kinds import Kind, comes_before_the_code, is_english, kind_of, may_be_a_feature
from donegate.taskfiles.task_line import Namer

MAX_STEPS = 40  # More than these join only where the plan says so, as in a user story.

_REACH = 20  # How far below a failing test its implementation may stand.
_CYCLE_TRIES = 20
_ASIDE = ("manual", "optional", "decision")
_KIND_NAMES: dict[Kind, str] = {"scaffold": "preparation", "test": "the writing of tests", "verify": "verification"}
_TO_RELEASE = "`donegate retry` hands it to the agents once it is parked"


@dataclass(eq=False)
class _Bundle:
    """A unit in the making."""

    section: TaskGroup
    steps: list[Item]
    whole: bool = False
    aside: str = ""  # Why the rest of the plan does not wait for it: a tag, or "other".
    notes: list[str] = field(default_factory=list)
    closing: list[Item] = field(default_factory=list)
    guess: str = ""  # Which guess from wording made it one unit, or set it aside.

    @property
    def left(self) -> list[Item]:
        """The steps that are still to do. Once all are done, it is all of them."""
        return [step for step in self.steps if step.state != "done"] or self.steps

    @property
    def is_done(self) -> bool:
        return self.left[0].state == "done"

    def take(self, other: "_Bundle", guess: str) -> None:
        self.guess = self.guess or guess
        self.steps = sorted([*self.steps, *other.steps], key=lambda step: step.line)
        self.notes = [*other.notes, *self.notes]
        self.whole = True
        self.closing += other.closing


def units_of(contents: Contents, name: str) -> list[Item]:
    """List the units in the order in which they run. Each task is a unit, or a member of one."""
    if contents.sections is None:
        tasks = (item for item in contents.items if item.role == "task")
        return [_with_checks(contents, task, [task]) for task in tasks]
    bundler = _Bundler(contents, name)
    bundles: list[_Bundle] = []
    for section in contents.sections:
        bundles += bundler.bundles(section)
    if contents.kind != "tasks":
        bundles = bundler.joined(bundles)
    bundles = list(_split_unless_whole(bundles))
    bundles.sort(key=lambda bundle: bundle.aside == "optional")
    units = _untangled_units(bundler, bundles)
    ordered = in_order_of_needs(list(units))
    if contents.kind == "steps":
        return list(_chained(ordered, units, name))
    return ordered


def _split_unless_whole(bundles: Iterable[_Bundle]) -> Iterator[_Bundle]:
    for bundle in bundles:
        if bundle.whole:
            yield bundle
        else:
            yield from _apart(bundle)


def _untangled_units(bundler: "_Bundler", bundles: list[_Bundle]) -> dict[Item, _Bundle]:
    """Steps that can be put in an order may still make units that need each other. Such a unit is split again."""
    units = bundler.units(bundles)
    for _ in range(_CYCLE_TRIES):
        cycle = find_cycle({unit.id: unit for unit in units})
        tangled = [bundle for unit, bundle in units.items() if unit.id in cycle and len(bundle.steps) > 1]
        if not tangled:
            break
        at = bundles.index(tangled[0])
        bundles[at : at + 1] = _apart(tangled[0])
        units = bundler.units(bundles)
    return units


class _Bundler:
    def __init__(self, contents: Contents, name: str) -> None:
        self._contents, self._name = contents, name
        self._kinds = {item.id: kind_of(item.title) for item in contents.items if item.role in ("task", "group")}
        self._size = 0

    def bundles(self, section: TaskGroup) -> Iterator[_Bundle]:
        """Bundle the section's steps. Those that must not hold it up come after the others."""
        aside = {step.id: self._aside(step) for step in section.steps}
        notes = []
        if section.notes:
            notes.append(section.notes)
        if steps := [step for step in section.steps if not aside[step.id]]:
            if self._are_one_by_the_plan(section, steps):
                yield _Bundle(section, steps, whole=True, notes=notes)
            else:
                guess = self._why_together(steps)
                yield _Bundle(section, steps, bool(guess), notes=notes, guess=guess)
        if optional := [step for step in section.steps if aside[step.id] == "optional"]:
            yield _Bundle(section, optional, section.whole, "optional", notes)
        for step in section.steps:
            if aside[step.id] not in ("", "optional"):
                yield _Bundle(section, [step], aside=aside[step.id], notes=notes, guess=self._why_manual(step))

    def _are_one_by_the_plan(self, section: TaskGroup, steps: Sequence[Item]) -> bool:
        if section.whole or len(steps) == 1:
            return True
        return self._contents.kind != "tasks" and any(map(self._is_judged_with_its_group, steps))

    def _why_together(self, steps: Sequence[Item]) -> str:
        """Say why the steps cannot be proven one by one. The answer is empty if they can."""
        if len(steps) > MAX_STEPS:
            return ""
        if not is_english(" ".join(step.title for step in steps)):
            return "several steps run as one, since the kinds of steps that are not in English cannot be told"
        for step in steps:
            if self._kind(step) != "build":
                return self._why_joined(step)
        return ""

    def _why_manual(self, step: Item) -> str:
        """The answer is empty unless it is only the wording that makes the step a manual one."""
        items = (*self._groups_above(step), step)
        if self._aside(step) != "manual" or any("manual" in item.tags for item in items):
            return ""
        return f"its wording reads as a step for a person; {_TO_RELEASE}"

    def _is_judged_with_its_group(self, step: Item) -> bool:
        return any(group.criteria or group.checks for group in self._groups_above(step))

    def _groups_above(self, step: Item) -> list[Item]:
        return [item for item in self._contents.ancestors(step) if item.role == "group"]

    def joined(self, bundles: Sequence[_Bundle]) -> list[_Bundle]:
        """Preparation joins what it prepares, and a step that only verifies joins what it verifies."""
        main = [bundle for bundle in bundles if not bundle.aside]
        gone: set[_Bundle] = set()
        previous = None
        for index, bundle in enumerate(main):
            kinds = {self._kind(step) for step in bundle.left}
            host = None
            if kinds == {"verify"}:
                host = self._place_verification(bundle, previous)
            elif "build" not in kinds:
                host = self._host_of_preparation(bundle, kinds, main[index + 1 : index + _REACH])
            if host:
                host.take(bundle, self._why_joined(bundle.left[0]))
                gone.add(bundle)
                previous = host
            elif not bundle.aside:
                previous = bundle
        return [bundle for bundle in bundles if bundle not in gone]

    def _why_joined(self, step: Item) -> str:
        return (
            f'several steps run as one, since "{one_line(step.title, 50)}" reads as {_KIND_NAMES[self._kind(step)]}; '
            "give that a `> check:` to run it alone"
        )

    def _place_verification(self, bundle: _Bundle, previous: _Bundle | None) -> _Bundle | None:
        """Return the bundle that it joins. In a plan of steps it closes that one, or else is left to the user."""
        is_plan = self._contents.kind == "steps"
        if previous and previous.is_done == bundle.is_done and len(previous.steps) <= MAX_STEPS:
            if is_plan:
                previous.closing += bundle.steps
            return previous
        if is_plan:  # What it verifies was built before this run.
            bundle.aside = "manual"
            bundle.whole = True
            bundle.guess = f"it reads as the verification of work that was done before; {_TO_RELEASE}"
        return None

    def units(self, bundles: Sequence[_Bundle]) -> dict[Item, _Bundle]:
        ids: dict[_Bundle, str] = {}
        namer = Namer(self._contents.by_id)
        taken: set[str] = set()
        for bundle in bundles:
            ids[bundle] = self._id(bundle, taken, namer)
            taken.add(ids[bundle])
        unit_of = {step.id: ids[bundle] for bundle in bundles for step in bundle.steps}
        self._size = 0
        return {self._unit(bundle, ids[bundle], unit_of): bundle for bundle in bundles}

    def _id(self, bundle: _Bundle, taken: set[str], namer: Namer) -> str:
        # A closing step may be left for later, and the unit has to keep its id then.
        if len(bundle.steps) - len(bundle.closing) == 1 or bundle.aside:
            return next(step.id for step in bundle.steps if step not in bundle.closing)
        own = self._contents.by_id.get(bundle.section.id)
        if own is None or own.id in taken:
            return namer.like(bundle.section.id)
        if own.role == "group" or own in bundle.steps:
            return own.id
        return namer.like(bundle.section.id)

    def _kind(self, step: Item) -> Kind:
        """A step with a check of its own can be proven. In a loose list, the step above is no reason to assume less."""
        if step.checks:
            return "build"
        if self._contents.kind == "list" and may_be_a_feature(step.title):
            return "build"
        return self._kinds[step.id]

    def _aside(self, step: Item) -> str:
        """Say why the rest of the plan does not wait for the step. The answer is empty if it does wait."""
        if step.state == "other":
            return "other"
        groups = self._groups_above(step)
        if self._kind(step) == "manual" or any(self._kinds[group.id] == "manual" for group in groups):
            return "manual"
        tags = {tag for item in (*groups, step) for tag in item.tags}
        return next((tag for tag in _ASIDE if tag in tags), "")

    def _host_of_preparation(self, bundle: _Bundle, kinds: set[Kind], later: Iterable[_Bundle]) -> _Bundle | None:
        """Find the next bundle that builds something. A single test joins the one that shares most words with it."""
        text = " ".join([bundle.section.title, *(step.title for step in bundle.left)])
        if len(bundle.steps) > MAX_STEPS:
            return None
        if kinds <= {"test", "verify"} and not comes_before_the_code(text):
            return None
        hosts = [other for other in later if other.is_done == bundle.is_done and self._builds(other)]
        if "test" in kinds and len(bundle.steps) == 1:
            words = _words(text)
            hosts.sort(key=lambda other: -len(words & _title_words(other)))
        if hosts and len(hosts[0].steps) <= MAX_STEPS:
            return hosts[0]
        return None

    def _builds(self, bundle: _Bundle) -> bool:
        return any(self._kind(step) == "build" for step in bundle.left)

    def _unit(self, bundle: _Bundle, id: str, unit_of: dict[str, str]) -> Item:
        left = bundle.left
        above = dict.fromkeys(item for step in left for item in self._contents.ancestors(step))
        groups = [item for item in above if item.role == "group"]
        inside = [group for group in groups if all(unit_of.get(task) == id for task in self._tasks(group.id))]
        parts = [*inside, *left]

        context = [f"This is a part of: {item.text}\n{item.grounding}".strip() for item in above]
        unit = _as_one(bundle, id, [*bundle.notes, *context])
        needs = self._needs([*groups, *left], bundle.section, id, unit_of)
        self._size += len(unit.grounding) + len(needs) * (MAX_GROUNDING // MAX_NEEDS)
        if self._size > MAX_GROUNDING:
            raise too_large(self._name, unit.line)

        criteria = tuple(criterion for part in parts for criterion in part.criteria)
        unit = replace(unit, needs=needs, criteria=criteria, tags=_tags(unit, bundle, groups))
        unit = replace(unit, reason=unit.reason or bundle.guess)
        if unit.state == "open" and any(group.state == "blocked" for group in groups):
            unit = replace(unit, state="blocked")
        return _with_checks(self._contents, unit, parts, left)

    def _needs(self, items: Iterable[Item], section: TaskGroup, id: str, unit_of: dict[str, str]) -> tuple[str, ...]:
        """Name the other units that hold what those items and their section need."""
        stated = [need for item in items for need in item.needs if need not in self._contents.met]
        units: dict[str, None] = {}
        for need in (*stated, *section.needs):
            for task in self._tasks(need):
                units[unit_of.get(task, task)] = None
        units.pop(id, None)
        return tuple(units)

    def _tasks(self, id: str) -> Iterator[str]:
        """Name what has to be done before that id counts as done."""
        item = self._contents.by_id.get(id)
        if item is None or item.role == "task":
            yield id
        elif item.role == "group":
            yield from self._tasks_of_group(item)
        elif item.state != "done":
            yield id

    def _tasks_of_group(self, group: Item) -> Iterator[str]:
        """Nothing waits for its manual and optional tasks."""
        pending = [group]
        seen = set()
        while pending:
            for child in self._contents.children.get(pending.pop().id, ()):
                if child.role == "group" and child.id not in seen:
                    pending.append(child)
                    seen.add(child.id)
                elif child.role == "task" and self._aside(child) not in ("manual", "optional"):
                    yield child.id


def _tags(unit: Item, bundle: _Bundle, groups: Sequence[Item]) -> tuple[str, ...]:
    """A fork or a tier that one step or group asks for holds for the whole unit."""
    tags = list(unit.tags)
    for item in (*groups, *bundle.left):
        tags += [tag for tag in item.tags if tag.startswith(("fork", "tier: "))]
    if bundle.aside in _ASIDE:
        tags.append(bundle.aside)
    return tuple(dict.fromkeys(tags))


def _as_one(bundle: _Bundle, id: str, context: Sequence[str]) -> Item:
    """Make the item that tells the agents of a bundle."""
    steps, left = bundle.steps, bundle.left
    if len(steps) == 1:
        return replace(steps[0], grounding="\n\n".join(filter(None, [steps[0].grounding, *context])))
    title = bundle.section.title
    if bundle.aside:
        title = steps[0].title
    paragraphs = list(context)
    if finished := [f"- {step.title}" for step in steps if step not in left]:
        paragraphs.append("\n".join(["Done already:", *finished]))
    return Item(
        id=id,
        title=title,
        state=state_of_all({step.state for step in steps}),
        line=steps[0].line,
        text="\n".join([title, "", "Its steps, which are built and proven together:", *map(_listed, left)]),
        grounding="\n\n".join(paragraphs),
        members=tuple(step.id for step in steps),
        closing=tuple(step.id for step in bundle.closing),
    )


def _apart(bundle: _Bundle) -> list[_Bundle]:
    guess = ""
    if bundle.aside:
        guess = bundle.guess
    return [
        _Bundle(bundle.section, [step], aside=bundle.aside, notes=bundle.notes, guess=guess) for step in bundle.steps
    ]


def _listed(step: Item) -> str:
    text = step.text
    if step.id not in text and not step.id.startswith("t-"):
        text = f"{step.id} {text}"
    return f"- {text}\n{step.grounding}".rstrip()


def _title_words(bundle: _Bundle) -> set[str]:
    return _words(" ".join(step.title for step in bundle.steps[:MAX_STEPS]))


def _words(text: str) -> set[str]:
    return {word[:6] for word in re.findall(r"[^\W_]{3,}", text.casefold())} - {"the", "for", "and", "test", "tests"}


def _with_checks(contents: Contents, unit: Item, parts: Sequence[Item], steps: Sequence[Item] = ()) -> Item:
    """Give a unit the user's checks of its parts.

    They cover the unit if each criterion has a check, and each step has one itself or in a group above it.
    """
    checks: list[str] = []
    checked_criteria: set[str] = set()
    checked_parts: set[str] = set()
    for part in parts:
        checked = [box for box in contents.criteria_of(part) if box.checks]
        checked_criteria.update(box.text for box in checked)
        if part.checks or checked:
            checked_parts.add(part.id)
        for item in (part, *checked):
            checks += item.checks
    if not checks:
        return unit

    def is_checked(step: Item) -> bool:
        return any(item.id in checked_parts for item in (step, *contents.ancestors(step)))

    covers_criteria = all(criterion in checked_criteria or commands_in(criterion) for criterion in unit.criteria)
    covers = covers_criteria and all(map(is_checked, steps))
    return replace(unit, checks=tuple(dict.fromkeys(checks)), checks_cover=covers)


def _chained(units: Sequence[Item], bundles: dict[Item, _Bundle], name: str) -> Iterator[Item]:
    """Make each unit need the stage before it."""
    stages = _Stages()
    count = 0
    for unit in units:
        earlier = stages.add(unit, bundles[unit])
        implied = tuple(id for id in earlier if id not in unit.needs)
        count += len(implied)
        if count > MAX_NEEDS:
            raise too_large(name, unit.line)
        yield replace(unit, needs=unit.needs + implied, implied=implied)


class _Stages:
    """The units of a plan so far. Those of one stage do not wait for each other."""

    def __init__(self) -> None:
        self._stages: list[list[str]] = [[]]
        self._last_name: str | None = None
        self._by_section: dict[str, list[str]] = {}
        self._aside: set[str] = set()

    def add(self, unit: Item, bundle: _Bundle) -> list[str]:
        """Return the units that it waits for. None waits for a unit that is set aside, or for one that needs it."""
        section = bundle.section
        if unit.state == "done":
            return []
        if bundle.aside not in ("", "decision") or self._aside.intersection(unit.needs):
            self._aside.add(unit.id)
            return self._by_section.get(section.id, self._stages[-1])[-MAX_STEPS:]
        name = section.stage
        if name is None and "parallel" in unit.tags:
            name = section.id
        if name is None or name != self._last_name:
            self._stages.append([])
        self._last_name = name
        self._stages[-1].append(unit.id)
        self._by_section.setdefault(section.id, []).append(unit.id)
        return self._stages[-2]
