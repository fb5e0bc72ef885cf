"""The user sees what a blocked task fails, and no builder does."""

import re
from urllib.request import ProxyHandler, build_opener

from tests.support.journals import run_in
from tests.support.queues import builds, function_build, function_checks

SOURCE, CONCERN = "self.assertEqual(double(21), 42)", "I test it with 21."


def gives_nothing_away(text):
    return not any(secret in text for secret in (SOURCE, CONCERN, "test_double"))


def test_a_failing_check_is_for_the_user_alone(make_queue, serve):
    queue = make_queue()
    tries = [function_build(body="3 * n"), builds(say="STATUS: blocked\nBLOCKED-ON: Is it not thrice?")]
    queue.script(check_writer=function_checks(concerns=[CONCERN]), builder=tries)
    assert queue.run().rows["T1"]["state"] == "blocked"

    shown = queue.donegate("show", "T1").stdout
    assert all(words in shown for words in (SOURCE, CONCERN, "63 != 42", "+    return 3 * n", "donegate answer T1"))
    document = queue.donegate("show", "T1", "--json").json
    (check,) = document["failing_checks"]
    assert (list(check["source"]), list(document["diff"])) == (["tests/test_double.py"], ["double.py"])

    for line in ("show T1", "show T1 --json", "report", "report --json"):
        assert gives_nothing_away(queue.donegate(*line.split(), env={"DONEGATE_ROLE": "builder"}).stdout), line
    # The MCP server answers with this document, and its host may not pass the variable on.
    assert gives_nothing_away(queue.donegate("status", "--json").stdout)
    queue.donegate("report", "--html")
    assert gives_nothing_away(queue.read("donegate-report.html"))

    url = serve(queue.path).url.rstrip("/")

    def page(path):
        with build_opener(ProxyHandler({})).open(url + path) as response:
            return response.read().decode()

    link = re.search(r'href="(/task/[^"]+)"', page("/"))[1]
    assert SOURCE in page(link)
    with run_in(queue.path):
        assert gives_nothing_away(page("/") + page(link))
    queue.donegate("answer", "T1", "Twice.")
    assert gives_nothing_away(page(link))
