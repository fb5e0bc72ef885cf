import http.client
import json
import re
import subprocess
import sys
from urllib.parse import urlsplit

import psutil

from donegate.board.web.logs import log_text
from donegate.core import events as e
from donegate.core.delivery import Push
from donegate.core.pulls import Footing
from tests.support.journals import run_in


def test_the_server_answers_only_reads_by_its_own_name_on_loopback(make_repo, serve):
    repo = make_repo({"loop-tasks.md": "- [ ] T1 | . | One\n"})
    server = serve(repo.path)
    port = urlsplit(server.url).port

    def status(path="/", method="GET", host=f"localhost:{port}"):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request(method, path, headers={"Host": host})
        return connection.getresponse().status

    assert [status(host=host) for host in ("127.0.0.1", "LOCALHOST:9", f"[::1]:{port}")] == [200] * 3
    assert {status(host=host) for host in ("board.example", f"localhost.example:{port}", "localhost:x", "")} == {403}
    assert {status(method=method) for method in ("POST", "PUT", "DELETE")} == {405}
    assert {status(path) for path in ("/task/none", "/loop-tasks.md", "/task/..%2Floop-tasks.md")} == {404}
    sockets = psutil.Process(server.pid).net_connections()
    assert [tuple(s.laddr) for s in sockets if s.status == psutil.CONN_LISTEN] == [("127.0.0.1", port)]
    second = repo.donegate("serve", "--port", port)
    assert (second.returncode, second.stderr) == (2, f"Port {port} is in use. Name another with --port.\n")


def test_without_the_extra_the_error_has_the_line_that_installs_it(tmp_path):
    code = "import sys; sys.modules['uvicorn'] = None; import donegate.board.web.pages, donegate.__main__"
    done = subprocess.run([sys.executable, "-c", code, "serve"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.endswith('pip install ".[web]"\n')) == (2, True)


def test_a_log_of_events_is_shown_as_what_was_said_and_done(tmp_path):
    blocks = [
        {"type": "text", "text": "I will look."},
        {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "ls"}},
    ]
    events = [
        {"type": "system", "session_id": "abc"},
        {"type": "assistant", "message": {"content": blocks}},
        {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "t1", "content": "calc.py"}]}},
        {"findings": []},
    ]
    (tmp_path / "log").write_text("\n".join([*map(json.dumps, events), "{half a line"]))
    assert log_text(tmp_path / "log") == '● I will look.\n▸ Bash: ls\n    calc.py\n{"findings": []}\n{half a line'
    (tmp_path / "log").write_text("early\n" + "filler\n" * 200_000 + "late")
    text = log_text(tmp_path / "log")
    assert (text.startswith("[The start is in log.]"), text.endswith("late"), len(text) < 21_000) == (True,) * 3


def test_the_tasks_of_a_named_queue_have_their_pages(make_repo, serve):
    repo = make_repo({"loop-tasks.md": "- [ ] T1 | . | Add a flag\n"})
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(serve(repo.path, "loop-tasks.md").url).port)

    def page(path):
        connection.request("GET", path)
        response = connection.getresponse()
        assert response.status == 200
        return response.read().decode()

    (link,) = set(re.findall(r'href="(/task/[^"]+)"', page("/")))
    assert "Add a flag" in page(link)


def test_a_task_links_to_its_pull_request_and_to_nothing_but_a_web_address(make_repo, serve):
    repo = make_repo({"loop-tasks.md": "- [x] T1 | . | Add a flag\n- [x] T2 | . | Add another\n"})
    head, urls = repo.git("rev-parse", "HEAD"), {"T1": "https://example.com/pull/7", "T2": "javascript:alert(1)"}
    with run_in(repo.path) as (record, keys):
        for name, key in keys.items():
            record(e.BaseFound(key, Footing(head, "main", head)), e.Landed(key, head, pull_branch=f"donegate/{name}"))
            record(e.Published(key, Push("pushed", ""), 7, urls[name]))
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(serve(repo.path).url).port)
    connection.request("GET", "/")
    assert re.findall(r'href="([^"]+)"[^>]*>View #7', connection.getresponse().read().decode()) == [urls["T1"]]
