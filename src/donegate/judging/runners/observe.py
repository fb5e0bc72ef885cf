"""Running a test command as it is, and learning what became of each test."""

import tempfile
from pathlib import Path

from donegate.judging.runners.injection import PREFIX, inject, rooted
from donegate.judging.runners.records import Places, load_errors, read_records, results
from donegate.judging.runners.results import Selection, SuiteRun
from donegate.process import Shell

_OUTPUT_BYTES = 32_000


def run_tests(
    shell: Shell, command: str, *, timeout: float, only: Selection | None = None, log: Path | None = None
) -> SuiteRun:
    """Run `command`. `only` is a hint for speed: at least those of its tests run, and more may."""
    shell.scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=PREFIX, dir=shell.scratch, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        finished = shell.run(rooted(command), timeout=timeout, env=inject(folder, shell.environment(), only), log=log)
        records = read_records(folder / "records")
    places = Places(shell.path, records)
    tests, errors = results(records, places), load_errors(records, places)
    failed = bool(errors) or any(test.outcome == "failed" for test in tests)
    return SuiteRun(
        # Under a selection the probes make each runner exit 0, so that the next one in the command gets its turn.
        exit_code=finished.exit_code or int(only is not None and failed),
        timed_out=finished.timed_out,
        seconds=finished.seconds,
        output=_both_ends(finished.output),
        runners=tuple(sorted({record.runner for record in records})),
        tests=tests,
        load_errors=errors,
        complete=not finished.timed_out and all(record.ended for record in records),
    )


def _both_ends(output: str) -> str:
    data = output.encode(errors="replace")
    if len(data) <= _OUTPUT_BYTES:
        return output
    half = _OUTPUT_BYTES // 2 - 10
    return (data[:half] + "\n[…]\n".encode() + data[-half:]).decode(errors="ignore")
