"""A secret of the environment that agents, checks and the set-up all print, and that a builder writes into its work."""

from donegate.home import state_folder
from tests.support.queues import checks, function_build, says, unit_test

KEY = "sk-live-4f9a0c1d2e3b"


def test_a_secret_reaches_no_log_journal_receipt_or_commit(make_queue, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", KEY)
    queue = make_queue(config='[verify]\nsetup = "echo $SHOP_API_KEY"')
    test = unit_test(
        "import os\nfrom double import double", 'self.assertEqual(double(21), 42, os.getenv("SHOP_API_KEY"))'
    )
    talk = {"say": f"STATUS: ready\nSUMMARY: Built with {KEY}.", "sh": "env; env >&2"}
    queue.script(
        check_writer=checks({"tests/test_double.py": test}, "env; python -m unittest tests.test_double"),
        builder=[
            function_build(body="n", also={"settings.py": f"KEY = {KEY!r}\n"}, **talk),
            function_build(body="n", also={"settings.py": None}, **talk),
            function_build(**talk),
        ],
        reviewer=says({"findings": [{"severity": "minor", "location": "a:1", "issue": KEY, "remediation": "None."}]}),
    )
    result = queue.run()

    assert result.rows["T1"]["state"] == "done"
    assert "settings.py:1" in queue.prompts("builder")[1]
    assert KEY not in result.stdout + result.stderr + queue.git("log", "--all", "--patch", "--notes=*")
    folder = state_folder(queue.path)
    kept = [*folder.glob("journal*"), *folder.glob("logs/*/*"), *folder.glob("results/*"), *queue.path.glob("*.md")]
    assert [path.name for path in kept if KEY.encode() in path.read_bytes()] == []
