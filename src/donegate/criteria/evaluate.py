"""One call of `evaluate`: find the criteria, take attestations, measure, and count the iteration."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from donegate.criteria.criteria import normal_name
from donegate.criteria.measure import Attestation, measure
from donegate.criteria.outcome import EvaluationResult, conclude
from donegate.criteria.record import open_record
from donegate.criteria.sources import default_indicators, read_criteria
from donegate.criteria.working_tree import Snapshot, WorkingTree, shell_in
from donegate.errors import UserError, did_you_mean
from donegate.system.text import one_line


def evaluate(
    criteria: str | os.PathLike[str] | None = None,
    *,
    folder: str | os.PathLike[str] = ".",
    base: str | None = None,
    attest: Mapping[str, str] | None = None,
    review: bool = False,
    reset: bool = False,
) -> EvaluationResult:
    """Judge the working tree that holds `folder`, by a criteria file or else by its detected commands.

    `criteria` is relative to `folder`. `base` is the revision from which changed lines are counted. `attest` maps
    names of manual indicators to the person who vouches for each; `review` has the reviewer agent judge the rest.
    `reset` starts the count of iterations again. A FAIL is a result; bad input raises UserError.
    """
    if not Path(folder).is_dir():
        raise UserError(f"{folder}: there is no such folder. Name the folder to judge.")
    tree = WorkingTree(Path(folder))
    timeout = tree.config.run.check_timeout
    if criteria is None:
        path, indicators = None, default_indicators(tree.root, tree.config)
    else:
        path = Path(folder, criteria)
        indicators = read_criteria(path, str(criteria))
    manual = [indicator.name for indicator in indicators if indicator.manual]
    given = _attestations(attest or {}, manual)
    if not tree.in_git and (base or review):
        raise UserError(f"{tree.root}: --base and --review need a git repository. Run `git init`, or leave them out.")

    needs_lines = tree.in_git and (base or any(indicator.changed for indicator in indicators))
    before, changed = Snapshot({}), None
    if manual or needs_lines:
        before = tree.snapshot()
    if needs_lines:
        changed = tree.changed_lines(before, base)

    with open_record(tree.root, path) as record, shell_in(tree.root) as shell:
        for name, attestation in given.items():
            record.attest(name, attestation, before.identity)
        for name in manual:
            if review and name not in record.attestations(before.identity):
                from donegate.criteria.reviewer import ask_reviewer

                record.attest(name, ask_reviewer(name, tree, before), before.identity)
        valid = record.attestations(before.identity)
        evaluation = measure(indicators, shell, timeout=timeout, changed_lines=changed, attestations=valid)
        if valid and before.only_littered(after := tree.snapshot()):
            record.carry(before.identity, after.identity)
        iteration = 1 if reset else record.failures + 1
        record.failures = iteration if evaluation.verdict == "FAIL" else 0
    concerns = (text for name in manual if name in valid for text in valid[name].concerns)
    return conclude(evaluation, iteration, tuple(dict.fromkeys(concerns)))


def _attestations(people: Mapping[str, str], manual: Sequence[str]) -> dict[str, Attestation]:
    if people and os.environ.get("DONEGATE_ROLE"):
        raise UserError("An agent cannot attest in a person's name. Ask that person to run this.")
    for name, person in people.items():
        if normal_name(name) not in manual:
            advice = did_you_mean(name, manual) or " Name one that has manual = true."
            raise UserError(f'"{one_line(name)}" is no manual indicator, so it cannot be attested.{advice}')
        if not one_line(person):
            raise UserError(f'The attestation of "{name}" names nobody. Say who attests it, with --by NAME.')
    return {normal_name(name): Attestation(one_line(person)) for name, person in people.items()}
