import os
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support.queues import function_build, function_checks, says
from tests.support.swarms import Swarm, fingerprint, report

pytestmark = pytest.mark.system
MARKUP = "<img src=x onerror=alert(1)></script><b id=injected>"
TASKS = f"- [ ] T1 | . | Add double {MARKUP}\n- [ ] T2 | . | Pick a unit (decision)\n"


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def shows_its_end(log):
    return log.evaluate(
        "log => log.scrollHeight > log.clientHeight"
        " && log.firstElementChild.getBoundingClientRect().bottom <= log.getBoundingClientRect().bottom + 1"
    )


def test_the_board_follows_a_live_run_and_a_task_tells_its_story(make_queue, serve, page, tmp_path):
    queue = make_queue(TASKS)
    finding = {"severity": "minor", "location": "double.py:1", "issue": f"No docstring {MARKUP}", "remediation": "Add"}
    wait = f"seq 200; echo 'thinking {MARKUP}'; until [ -e $SHARED/go ]; do sleep 0.1; done"
    mended = function_build(also={"note.html": MARKUP}, sh=wait, say="COST-USD: 0.5\nSTATUS: ready\nSUMMARY: Mended.")
    queue.script(check_writer=function_checks(), builder=[function_build(body="3 * n"), mended])
    queue.script(reviewer=says({"findings": [finding]}))
    server = serve(queue.path)
    page.goto(server.url)
    expect(page.locator("#waiting .row")).to_have_count(2)

    with subprocess.Popen([sys.executable, "-P", "-m", "donegate", "run"], cwd=queue.path) as run:
        try:
            expect(page.locator("#working")).to_contain_text("building, round 2")
            expect(page.locator("#working .meta")).to_contain_text("for ")
            expect(page.locator("#timeline i.flying")).to_have_count(1)
            page.locator("#working .row").click()
            expect(page.locator("h1")).to_have_text(f"T1 Add double {MARKUP}")
            expect(page.locator(".check .pill")).to_have_text(["red", "red"])
            expect(page.locator(".verdict .log")).to_contain_text(f"thinking {MARKUP}")
            assert shows_its_end(page.locator(".verdict .log"))
            assert "test_double" not in page.content()  # The builder could fetch this page.
            page.get_by_text("Each round, with its diff").click()
        finally:
            (queue.shared / "go").touch()
        expect(page.locator(".check .pill")).to_have_text(["red", "green"])
    assert run.returncode == 1
    before = fingerprint(queue.path, os.environ["DONEGATE_HOME"])

    expect(page.locator(".history")).to_contain_text(
        f"Landed as {queue.git('rev-parse', '--short=7', ':/Donegate-Task')}"
    )
    expect(page.locator("details[id$=history]")).to_have_attribute("open", "")
    expect(page.locator(".verdict h2")).to_have_text("✓ Proven")
    parts = page.locator("article > section[id]").evaluate_all("all => all.map(part => part.id.split('-').pop())")
    assert parts == ["task", "verdict", "concerns", "diff", "intents", "story"]
    assert page.locator(".round").last.locator(".removed, .added").all_text_contents()[:2] == [
        "-    return 3 * n",
        "+    return 2 * n",
    ]
    story = page.locator("article").text_content()
    for told in ("Behaviour number 1 works.", "tests.test_double", "63 != 42", "Mended.", finding["issue"], "$0.50"):
        assert told in story
    assert page.locator(".added").all_text_contents()[:3] == ["+def double(n):", "+    return 2 * n", f"+{MARKUP}"]
    assert (page.locator("#injected, img").count(), fits_a_phone(page)) == (0, True)

    page.get_by_text("← Board").click()
    expect(page.locator("#next")).to_contain_text("donegate answer T2")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator("#blocked .copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == 'donegate answer T2 "…"'
    assert page.locator("#timeline i.red, #timeline i.green").count() == 2
    assert page.locator("#stats .bar").all_inner_texts() == ["standard\n0% (0/1)", "standard\nunknown"]
    assert fits_a_phone(page)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    server.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator("#pulse")).to_contain_text("no answer")
    finally:
        server.send_signal(signal.SIGCONT)
    expect(page.locator("#pulse")).to_have_text("live")
    server.terminate()
    expect(page.locator("#pulse")).to_contain_text("offline")

    shared = tmp_path / "shared.html"
    assert queue.donegate("report", "--html", shared).returncode == 0
    assert fingerprint(queue.path, os.environ["DONEGATE_HOME"]) == before
    page.goto(shared.as_uri())
    expect(page.locator(".added").first).to_be_hidden()
    page.locator("#proven .row").click()
    expect(page.locator(".added").first).to_be_visible()
    page.get_by_role("link", name="Each round, with its diff").click()
    expect(page.locator(".history").first).to_be_visible()
    expect(page.locator("#next")).to_be_hidden()
    assert page.locator("script, #injected, img").count() == 0
    refused = queue.donegate("report", "--html", "loop-tasks.md")
    assert (refused.returncode, "T2" in queue.read("loop-tasks.md")) == (2, True)


def test_a_swarms_page_tells_fact_from_claim_and_outlives_its_file(tmp_path, serve, page):
    swarm = Swarm(tmp_path)
    parser = swarm.child("parser", report(branch="pushed", unverified=MARKUP + "x" * 200))
    page.goto(serve(swarm.path, "manager.md").url)
    expect(page.locator("#working .claim").first).to_contain_text(MARKUP)
    expect(page.locator("#working .claim small").first).to_have_text("by the child's report")
    expect(page.locator("#working .fact .alarm")).to_have_text("the child says pushed; git says not pushed")
    assert fits_a_phone(page)

    ledger = swarm.ledger.rename(tmp_path / "away.md")
    expect(page.locator("main")).to_contain_text("there is no such file")
    parser.write({"tasks/parser.md": report("blocked on operator", needs="LL or LR?")})
    ledger.rename(swarm.ledger)
    expect(page.locator("#next li")).to_have_text("Answer parser (session s-parser): LL or LR?")
    expect(page).to_have_title("(1) manager.md · donegate")
