"""An ACP agent that donegate knows nothing about. It keeps its conversations in the folder that it is given."""

import json
import sys
import uuid
from pathlib import Path

FOLDER = Path(sys.argv[1])
MODELS = {"id": "m", "name": "Model", "category": "model", "type": "select", "currentValue": "usual", "options": []}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(session, kind, **fields):
    send(method="session/update", params={"sessionId": session, "update": {"sessionUpdate": kind, **fields}})


def say(session, text):
    update(session, "agent_message_chunk", content={"type": "text", "text": text})


def turn(session, prompt):
    with (FOLDER / session).open("a") as file:
        file.write(prompt + "\n")
    prompts = (FOLDER / session).read_text().splitlines()
    say(session, "Let me see.")
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("reject_once", "allow_always", "allow_once")]
    asked = {"sessionId": session, "toolCall": {"toolCallId": "1", "title": "Look"}, "options": options}
    send(id="ask", method="session/request_permission", params=asked)
    chosen = json.loads(input())["result"]["outcome"]["optionId"]
    update(session, "tool_call_update", toolCallId="1", status="completed")
    say(session, f"{chosen}: ")
    say(session, " ".join(prompts))
    update(session, "usage_update", used=1, size=9, cost={"amount": 0.25 * len(prompts), "currency": "USD"})
    return {"stopReason": "refusal" if prompt == "Refuse." else "end_turn"}


for line in sys.stdin:
    request = json.loads(line)
    params, result = request["params"], {}
    match request["method"]:
        case "initialize":
            abilities = {"loadSession": True, "sessionCapabilities": {"delete": {}}}
            result = {"protocolVersion": 1, "agentCapabilities": abilities}
        case "session/new":
            result = {"sessionId": uuid.uuid4().hex, "configOptions": [MODELS]}
        case "session/load":
            say(params["sessionId"], "What I said before.")
        case "session/set_config_option":
            send(id=request["id"], error={"code": -32602, "message": "Invalid params"})
            continue
        case "session/delete":
            (FOLDER / params["sessionId"]).unlink()
        case "session/prompt":
            result = turn(params["sessionId"], params["prompt"][0]["text"])
    send(id=request["id"], result=result)
