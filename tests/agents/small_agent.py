"""An agent of kind `command` that asks the scripted model, so that one suite can run over every kind."""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
import uuid

if not os.environ.get("ANTHROPIC_API_KEY"):
    sys.exit("Not logged in.")

messages = [{"role": "user", "content": sys.stdin.read()}]
body = {"model": os.environ["DONEGATE_MODEL"], "tools": [{"name": "Bash"}], "metadata": {"user_id": uuid.uuid4().hex}}
while True:
    request = json.dumps({**body, "messages": messages}).encode()
    try:
        lines = urllib.request.urlopen(f"{os.environ['ANTHROPIC_BASE_URL']}/v1/messages", request).readlines()
    except urllib.error.HTTPError as error:
        if error.code == 429:
            print(f"RETRY-AFTER: {error.headers['retry-after']}")
            sys.exit(75)
        sys.exit(str(error))
    events = [json.loads(line.removeprefix(b"data:")) for line in lines if line.startswith(b"data:")]
    block, delta = events[1]["content_block"], events[2]["delta"]
    if block["type"] == "text":
        print(delta["text"])
        break
    command = json.loads(delta["partial_json"])["command"]
    output = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    print(output, file=sys.stderr)
    result = {"type": "tool_result", "tool_use_id": block["id"], "content": output}
    messages.append({"role": "user", "content": [result]})
