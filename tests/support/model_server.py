"""A scripted model on loopback, which speaks the APIs of Anthropic, OpenAI and Gemini.

def script(prompt):
    return [Run("echo hello > greeting.txt"), Say("Done.")]

with ModelServer(script) as server:
    ...  # Point an agent CLI at server.url; agent_clis.py does that.
"""

import json
import re
import threading
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Run:
    """Have the agent run a shell command in its workspace."""

    command: str


@dataclass(frozen=True)
class Use:
    """Have the agent call another of its tools. Codex's API is not served."""

    tool: str
    arguments: Mapping[str, object]


@dataclass(frozen=True)
class Say:
    """End the conversation with these words."""

    text: str


@dataclass(frozen=True)
class Fail:
    """Answer with an HTTP error; unless `once`, every retry gets it too. `details` join the error object."""

    status: int
    message: str = "The scripted model refuses."
    headers: Mapping[str, str] = field(default_factory=dict)
    details: Mapping[str, object] = field(default_factory=dict)
    once: bool = False


@dataclass(frozen=True)
class Hang:
    """Take the request, and never answer."""


Step = Run | Use | Say | Fail | Hang

_ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}
_GOOGLE_ERRORS = {401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
_ASIDES = ("<system-reminder>", "<session_context>", "<environment_context>", "[Request interrupted")
_TIME = re.compile(r"\A<current_datetime>.*?</current_datetime>\s*")  # Copilot puts it before each prompt.
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)


class ModelServer:
    """`script` is called once for each prompt, a follow-up too. What it raises is raised on exit."""

    def __init__(self, script: Callable[[str], list[Step]]):
        self.script = script
        self.prompts: list[str] = []
        self.tool_outputs: list[str] = []
        self.requests: list[dict] = []  # The body of the first request for each prompt.
        self.strays: list[str] = []  # Other hosts that were asked for, where the server is set as the proxy.
        self.closing = threading.Event()
        self._steps: dict[tuple, list[Step]] = {}
        self._answered: set[str] = set()
        self._errors: list[Exception] = []
        self._lock = threading.Lock()

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()
        if self._errors:
            raise self._errors[0]

    def forget(self) -> None:
        """Give up the scripts that were left unfinished. Gemini's requests do not tell one call from the next."""
        with self._lock:
            self._steps.clear()

    def next_step(self, conversation: str, said: list[str], request: dict) -> Step:
        """`said` is every text that the user's side has sent in this conversation."""
        prompts = [_TIME.sub("", text) for text in said if not text.lstrip().startswith(_ASIDES)]
        if prompts[-1].startswith("[structured-output-enforce]"):  # Claude Code's reminder after a reply in words.
            return Say("My reply is above.")
        key = (conversation, *prompts)
        with self._lock:
            if not self._steps.get(key):
                self.prompts.append(prompts[-1])
                self.requests.append(request)
                try:
                    self._steps[key] = [*self.script(prompts[-1])]
                except Exception as error:
                    self._errors.append(error)
                    self._steps[key] = [Fail(400, f"The script raised {error!r}")]
                if not self._steps[key] or not isinstance(self._steps[key][-1], Say):
                    self._steps[key].append(Say("The script has ended."))
            step = self._steps[key][0]
            lasts = isinstance(step, Hang) or (isinstance(step, Fail) and not step.once)
            return step if lasts else self._steps[key].pop(0)

    def record(self, outputs: Mapping[str, str]) -> None:
        with self._lock:
            self.tool_outputs += [text for call, text in outputs.items() if call not in self._answered]
            self._answered.update(outputs)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.server.model.strays.append(self.path)
        self._send(403, "{}")

    def do_GET(self):
        if self.headers.get("Upgrade"):  # As a proxy that lets no WebSocket through.
            self.protocol_version = "HTTP/1.1"
            self._send(403, "{}")
        else:
            self._send(404, "{}")

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path, model = urlsplit(self.path).path, self.server.model
        api = (
            _gemini
            if path.startswith("/v1beta/")
            else {"/v1/messages": _messages, "/v1/responses": _responses}.get(path)
        )
        answer = api(model, {"path": path, **json.loads(body)}, self.headers) if api else Fail(404)
        if isinstance(answer, Hang):
            model.closing.wait()
        elif isinstance(answer, Fail):
            error = {"type": _ERROR_TYPES.get(answer.status, "api_error")}
            if api is _gemini:
                error = {"code": answer.status, "status": _GOOGLE_ERRORS.get(answer.status, "INTERNAL")}
            error |= {"message": answer.message, **answer.details}
            self._send(answer.status, json.dumps({"type": "error", "error": error}), answer.headers)
        elif isinstance(answer, dict):
            self._send(200, json.dumps(answer))
        else:
            named = (f"event: {event['type']}\n" if "type" in event else "" for event in answer)
            stream = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(named, answer, strict=True))
            self._send(200, stream, {"content-type": "text/event-stream"})

    def _send(self, status, text, headers=()):
        body = text.encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        try:
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            self.close_connection = True  # The agent was ended while it waited.


def _messages(model, request, headers):
    step = Say("ok")  # A side request, such as one for a title, offers no tools.
    if request.get("tools"):
        blocks = [b for m in request["messages"] if isinstance(m["content"], list) for b in m["content"]]
        model.record({b["tool_use_id"]: "".join(_texts(b["content"])) for b in blocks if b["type"] == "tool_result"})
        said = [text for m in request["messages"] if m["role"] == "user" for text in _texts(m["content"])]
        conversation = request.get("metadata", {}).get("user_id") or headers.get("x-session-affinity")
        step = model.next_step(conversation, said, request)
    if isinstance(step, Fail | Hang):
        return step
    if isinstance(step, Run):
        step = _shell_call(step.command, request["tools"])
    if isinstance(step, Use):
        block = {"type": "tool_use", "id": _fresh("toolu"), "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    usage = {"input_tokens": 1000, "output_tokens": 100}
    message = {"id": _fresh("msg"), "type": "message", "role": "assistant", "model": request["model"], "content": []}
    stop_reason = "tool_use" if isinstance(step, Use) else "end_turn"
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _shell_call(command, tools):
    (shell,) = (tool for tool in tools if tool["name"] in ("Bash", "bash", "run_shell_command"))
    if "initial_wait" in shell.get("input_schema", {}).get("properties", ()):  # Copilot's.
        return Use(shell["name"], {"command": command, "description": "Run a command", "initial_wait": 600})
    return Use(shell["name"], {"command": command, "timeout": 600_000})


def _responses(model, request, _headers):
    items = request["input"]
    outputs = {i["call_id"]: "".join(_texts(i["output"])) for i in items if i.get("type") == "function_call_output"}
    model.record(outputs)
    # Codex hands back a slow command while it still runs; a step lasts until its command has ended.
    if outputs and (running := _STILL_RUNNING.search([*outputs.values()][-1].partition("\nOutput:")[0])):
        return _response(_function_call("write_stdin", session_id=int(running[1]), chars=""))
    step = Say("ok")
    if request.get("tools") or any(item.get("type") == "additional_tools" for item in items):
        said = [text for item in items if item.get("role") == "user" for text in _texts(item["content"])]
        step = model.next_step(request["prompt_cache_key"], said, request)
    if isinstance(step, Fail | Hang):
        return step
    if isinstance(step, Run):
        return _response(_function_call("exec_command", cmd=step.command))
    content = [{"type": "output_text", "text": step.text}]
    return _response({"type": "message", "id": _fresh("msg"), "role": "assistant", "content": content})


def _gemini(model, request, _headers):
    name, _, method = request["path"].rpartition("/")[2].partition(":")
    if method == "countTokens":
        return {"totalTokens": 1000}
    step = Say("ok")
    if any(tool.get("functionDeclarations") for tool in request.get("tools", ())):
        parts = [part for content in request["contents"] if content["role"] == "user" for part in content["parts"]]
        results = [part["functionResponse"] for part in parts if "functionResponse" in part]
        model.record({result["id"]: "".join(map(str, result["response"].values())) for result in results})
        step = model.next_step("gemini", _texts(parts), {**request, "model": name})
    if isinstance(step, Fail | Hang):
        return step
    if isinstance(step, Run):
        step = Use("run_shell_command", {"command": step.command})
    if isinstance(step, Use):
        part = {"functionCall": {"id": _fresh("call"), "name": step.tool, "args": step.arguments}}
    else:
        part = {"text": step.text}
    answer = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 100, "totalTokenCount": 1100},
    }
    return [answer] if method == "streamGenerateContent" else answer


def _function_call(name, **arguments):
    encoded = json.dumps({**arguments, "yield_time_ms": 30_000})
    return {"type": "function_call", "call_id": _fresh("call"), "name": name, "arguments": encoded}


def _response(item):
    response = {"id": _fresh("resp"), "usage": {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def _texts(content):
    return [content] if isinstance(content, str) else [part["text"] for part in content if "text" in part]


def _fresh(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"
