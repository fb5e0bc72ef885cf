"""One call of `evaluate`: find the criteria, take attestations, measure, and count the iteration."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from donegate.config import load_config
from donegate.errors import UserError, did_you_mean
from donegate.home import state_folder
from donegate.judging.indicators.criteria import Indicator, normal_name
from donegate.judging.indicators.ledger import open_ledger
from donegate.judging.indicators.measure import Attestation, measure
from donegate.judging.indicators.outcome import EvaluationResult, conclude
from donegate.judging.indicators.sources import default_indicators, read_criteria
from donegate.judging.indicators.working_tree import Snapshot, changed_lines, snapshot
from donegate.process import Folder, user_environment
from donegate.repo.git import find_root
from donegate.repo.store import Store
from donegate.text import one_line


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
    checkout = find_root(Path(folder))
    root = checkout or Path(folder).resolve()
    config, state = load_config(root), state_folder(root)
    path = None if criteria is None else Path(folder, criteria)
    indicators = read_criteria(path, str(criteria)) if path else default_indicators(root, config)
    manual = [indicator for indicator in indicators if indicator.manual]
    given = _attestations(attest or {}, manual)
    if not checkout and (base or review):
        raise UserError(f"{root}: --base and --review need a git repository. Run `git init`, or leave them out.")

    needs_lines = bool(base) or any(indicator.changed for indicator in indicators)
    store = Store.open(root, state) if checkout and (manual or needs_lines) else None
    before = snapshot(root, store) if manual or store else Snapshot({})
    changed = changed_lines(root, store, before.commit, base) if store and before.commit and needs_lines else None

    with open_ledger(state, path) as ledger, tempfile.TemporaryDirectory(prefix="donegate-") as scratch:
        for name, attestation in given.items():
            ledger.attest(name, attestation, before.identity)
        for indicator in manual if review else ():
            if store and before.commit and indicator.name not in ledger.attestations(before.identity):
                from donegate.judging.indicators.reviewer import ask_reviewer

                word = ask_reviewer(indicator, before.commit, root, state, store, config)
                ledger.attest(indicator.name, word, before.identity)
        valid = ledger.attestations(before.identity)
        shell, timeout = Folder(root, Path(scratch), _environment(root)), config.run.check_timeout
        evaluation = measure(indicators, shell, timeout=timeout, changed_lines=changed, attestations=valid)
        if valid and before.only_littered(after := snapshot(root, store)):
            ledger.carry(before.identity, after.identity)
        iteration = 1 if reset else ledger.failures + 1
        ledger.failures = iteration if evaluation.verdict == "FAIL" else 0
    return conclude(evaluation, iteration)


def _environment(root: Path) -> dict[str, str]:
    """The user's, with the project's own tools first, since a detected command names them without a path."""
    variables = user_environment()
    tools = [root / name / "bin" for name in (".venv", "venv") if (root / name / "pyvenv.cfg").is_file()][:1]
    first = [str(folder) for folder in (*tools, root / "node_modules/.bin") if folder.is_dir()]
    return variables | {"PATH": os.pathsep.join([*first, variables.get("PATH", os.defpath)])}


def _attestations(people: Mapping[str, str], manual: Sequence[Indicator]) -> dict[str, Attestation]:
    names = [indicator.name for indicator in manual]
    if people and os.environ.get("DONEGATE_ROLE"):
        raise UserError("An agent cannot attest in a person's name. Ask that person to run this.")
    for name, person in people.items():
        if normal_name(name) not in names:
            advice = did_you_mean(name, names) or " Name one that has manual = true."
            raise UserError(f'"{one_line(name)}" is no manual indicator, so it cannot be attested.{advice}')
        if not one_line(person):
            raise UserError(f'The attestation of "{name}" names nobody. Say who attests it, with --by NAME.')
    return {normal_name(name): Attestation(one_line(person)) for name, person in people.items()}
