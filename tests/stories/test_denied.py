"""A command that an agent's CLI refused may be why a task is parked."""

import json

AGENT = """cat > /dev/null; cat <<'END'
{events}
END"""


def test_the_user_hears_of_it_when_the_task_is_parked(make_queue):
    denial = {"tool_use_id": "a", "tool_name": "Bash", "tool_input": {"command": "./migrate.sh"}}
    report = "STATUS: blocked\nQUESTION: May I go on?"
    result = {"type": "result", "subtype": "success", "result": report, "permission_denials": [denial]}
    command = json.dumps(["sh", "-c", AGENT.format(events=json.dumps(result))])
    queue = make_queue().honest()
    settings = f'\n[roles]\nbuilder = "claude"\n[agents.claude]\ncommand = {command}\n'
    queue.commit({"donegate.toml": queue.read("donegate.toml") + settings})

    (point,) = queue.run().json["open_points"]
    assert (point["source"], point["text"]) == ("a call that the builder was denied", "Bash: ./migrate.sh")
    assert "Bash: ./migrate.sh" in queue.donegate("show", "T1").stdout
