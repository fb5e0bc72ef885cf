"""Fix the task's base, and run the repository's commands there before any agent is paid."""

from donegate.core.events import Prepared
from donegate.core.step import Step
from donegate.core.tiers import pick_tier
from donegate.judging.baseline import require_usable_base
from donegate.repo.history import replay
from donegate.steps.site import Site


def prepare(site: Site, step: Step) -> Prepared:
    base, earlier = site.target.tip, step.progress.attempt
    with site.lab(step, base, base) as lab:
        require_usable_base(lab, base)
    work = None
    if earlier.work:
        # Conflict markers are better than starting again: the builder is shown them, and the gate lets none land.
        work, _ = replay(site.store, earlier.base, earlier.work, base)
    has_runner = lab.commands.test is not None or site.rules.compose is not None
    refusal = site.companion.before(site, step) if site.companion else None
    return Prepared(step.key, base, has_runner, work, *pick_tier(site.rules, step.progress.task.item), refusal or "")
