"""A separate model says whether it would merge a commit as it is. Nothing tells it which arm made the commit."""

import re
from pathlib import Path

from benchmarks.live.corpus import Task
from benchmarks.live.project import Project, commit_on, fetch
from benchmarks.live.results import Opinion
from donegate.errors import UserError
from donegate.git.command import Git

PROMPT = """\
You maintain the project in your current folder. A contributor has sent one commit, which is checked out as HEAD.
Decide whether you would merge it as it is, with no change asked for. Hold it to this project's own standard: whether
it does the task and no more, its code, its tests, its docs and its message. Do not refuse it for a matter of taste that
you would let pass in practice. You may read and run anything here. The suite is `{test}`.

<contributing-guide>
{guide}
</contributing-guide>

<recent-subjects>
{subjects}
</recent-subjects>

<task>
{task}
</task>

<commit>
{commit}
</commit>

End your reply with these two lines:

MERGE: yes | no
WHY: if not, what you would ask to have changed
"""
_GUIDES = (":(icase,glob)**/contributing*", "AGENTS.md", "CLAUDE.md", ":(icase,glob)**/development.md")
_TRAILER = re.compile(r"^Donegate-[\w-]+: .*\n?", re.M)
_ENDING = re.compile(r".*^\W*MERGE:\W*(yes|no)\b[^\n|]*$(?:.*?^\W*WHY:\**(.*))?", re.S | re.M | re.I)


def ask_maintainer(project: Project, task: Task, source: Git, work: str, scratch: Path, log: Path) -> Opinion:
    git = project.start(scratch, task.base)
    message = _TRAILER.sub("", source("log", "-1", "--format=%B", work)).strip()
    tree = source("rev-parse", f"{work}^{{tree}}")
    fetch(git, source, tree)
    commit = commit_on(git, "HEAD", tree, f"{message}\n")
    prompt = PROMPT.format(
        test=project.config.verify.test,
        guide=_guide(git),
        subjects=git("log", "-20", "--no-merges", "--format=%s"),
        task=task.text.strip(),
        commit=git("show", "--format=%B", "--stat", "--patch", commit),
    )
    with project.workspace(git, commit) as workspace:
        reply = project.ask(workspace, "maintainer", "reviewer", task.id, prompt, log)
    ending = _ENDING.match(reply.text)
    if not ending:
        raise UserError(f"The maintainer gave no verdict. See {log}, and run this again.")
    return Opinion(merge=ending[1].lower() == "yes", why=(ending[2] or "").strip())


def _guide(git: Git) -> str:
    names = git.fields("ls-files", "-z", "--", *_GUIDES)
    texts = [f"{name}:\n\n{git('show', f'HEAD:{name}')}" for name in names]
    return "\n\n".join(texts) or "The project has none. Go by its README and its history."
