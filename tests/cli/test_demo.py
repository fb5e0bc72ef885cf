import os
import pty
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.repos import donegate

ROOT = Path(__file__).parents[2]


def test_the_demo_runs_from_the_wheel_with_no_git_identity(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    result = donegate("demo", "a demo", "--json", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "site")})

    rows = [(row["state"], row["proof"], row["rounds"]) for row in result.json["tasks"]]
    assert rows == [("done", "proven", 1), ("done", "proven", 2), ("done", "unproven", 1)]
    assert "scripted" in result.stderr.splitlines()[0]
    assert "test_trim is skipped now" in result.json["tasks"][1]["detail"]
    assert str(tmp_path / "site") in (tmp_path / "a demo/donegate.toml").read_text()


def test_the_demo_overwrites_nothing(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    assert donegate("demo", ".", cwd=tmp_path).returncode == 2
    assert os.listdir(tmp_path) == ["mine.txt"]


def test_a_terminal_gets_a_live_line(make_queue):
    queue = make_queue().honest().script(reviewer={"sh": "sleep 1", "say": '{"findings": []}\nCOST-USD: 1.5'})
    screen, terminal = pty.openpty()
    command, env = [sys.executable, "-m", "donegate", "run"], {**os.environ, "TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(command, cwd=queue.path, stderr=terminal, stdout=subprocess.PIPE, env=env) as runner:
        os.close(terminal)
        shown = b""
        try:
            while chunk := os.read(screen, 4096):
                shown += chunk
        except OSError:  # Linux's way of saying that the other end has closed.
            pass
        assert b"at least $1.50" in runner.stdout.read()
    assert "review · " in shown.decode()
    assert b"\x1b[2K" in shown
