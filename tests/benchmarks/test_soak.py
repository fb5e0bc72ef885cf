import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.system
def test_a_short_night_of_kills_limits_hangs_and_a_full_disk():
    options = "--seed 1 --tasks 12 --kills 8 --limits 2 --hangs 2 --full-disks 3 --timeout 8"
    command = [sys.executable, "-m", "benchmarks.soak", *options.split()]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert " 0 kills" not in done.stdout
    assert " 0 full disks" not in done.stdout
