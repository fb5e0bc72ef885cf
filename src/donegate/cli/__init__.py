"""The command line: one module per command, loaded when it is asked for, and one error handler."""

import importlib
import os
import signal
import sys
from typing import NoReturn

import click

from donegate.errors import UserError, did_you_mean

# Listed here so that `--help` imports no command. Each is `command` in the module of the same name.
_SECTIONS = {
    "Start here": {
        "demo": "See the whole cycle with a scripted agent. Needs no key.",
        "run": "Work through a task list, and land what is proven.",
        "follow": "See the tasks' pull requests through CI and review.",
        "verify": "Judge a branch or the working tree. Needs no agent.",
    },
    "See where things stand": {
        "status": "Show what is running, and what needs you.",
        "serve": "Show the board in a browser.",
        "report": "Show the end report of a task list.",
        "show": "Show one task's evidence.",
        "stats": "Show first-pass rates, rounds and cost.",
        "tasks": "Show how a task file was read.",
    },
    "Decide": {
        "answer": "Answer a parked task's question, and reopen it.",
        "retry": "Reopen a parked task.",
        "accept": "Land a parked task's work as it is.",
        "drop": "Close a parked task, and keep its branch.",
        "push": "Give consent for one push of landed work.",
        "memory": "List the builders' memory fixes, or apply them.",
    },
    "Plan a large goal": {
        "plan": "Plan it in five phases.",
        "next": "Say what a subtask document needs next.",
        "checkpoint": "Have a subtask's checks run, and its progress recorded.",
    },
    "Judge other work": {
        "evaluate": "Judge a deliverable against criteria.",
        "check-report": "Check an agent's report against its tasks.",
    },
    "Set up": {
        "init": "Write the detected settings to donegate.toml.",
        "doctor": "Say what is missing, and how to get it.",
        "mcp": "Offer donegate's judgements to an agent, over MCP.",
        "worker": "Take steps for runs on other machines.",
    },
}
COMMANDS = [name for section in _SECTIONS.values() for name in section]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing:  # The shell is completing a word.
                return None
            ctx.fail(f"There is no command {cmd_name!r}.{did_you_mean(cmd_name, COMMANDS)}")
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, commands in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="donegate", prog_name="donegate")
def group() -> None:
    """Drive coding agents through a task list, and land only the work that is proven."""


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # Under nohup, a closed terminal ends nothing.
            signal.signal(number, signal.default_int_handler)
    sys.exit(_exit_code())


def _exit_code() -> int:
    try:
        return int(group.main(prog_name="donegate", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return _fail(2, error.format_message(), is_shown=True)
    except (click.Abort, KeyboardInterrupt):
        return _fail(130, "Interrupted. Nothing is lost: the same command goes on from here.")
    except UserError as error:
        return _fail(2, str(error))
    except OSError as error:
        return _fail(2, f"{error.filename or 'The system'}: {error.strerror or error}. Mend that, then run this again.")
    except Exception as error:
        return _fail(3, f"This is a bug in donegate ({type(error).__name__}). The traceback is in {_log_bug()}")


def _fail(code: int, message: str, *, is_shown: bool = False) -> int:
    from donegate.cli.output import print_json, say

    if not is_shown:
        say(message)
    if "--json" in sys.argv[1:]:
        print_json({"error": message})
    return code


def _log_bug() -> str:
    import tempfile
    import traceback

    handle, path = tempfile.mkstemp(prefix="donegate-bug-", suffix=".log")
    with os.fdopen(handle, "w", errors="replace") as log:
        traceback.print_exc(file=log)
    return path
