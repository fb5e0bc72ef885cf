"""Fix the task's base, and run the repository's commands there before any agent is paid."""

from donegate.core.decide import Step
from donegate.core.events import Prepared
from donegate.judging.baseline import observe_base, require_runnable, require_setup
from donegate.judging.static import static_commands
from donegate.repo.history import replay
from donegate.steps.site import Site


def prepare(site: Site, step: Step) -> Prepared:
    base, earlier = site.target.tip, step.progress.attempt
    with site.lab(step, base, base) as lab:
        require_setup(lab, base)
        if lab.recall(base) is None:
            for name, command in static_commands(lab).items():
                require_runnable(lab, name, command, lab.run(base, command))
        observe_base(lab, base, site.root)
    work = None
    if earlier.work:
        replayed, conflicts = replay(site.store, earlier.base, earlier.work, base)
        work = None if conflicts else replayed
    return Prepared(step.progress.task.key, base, lab.commands.test is not None, work)
