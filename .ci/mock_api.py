"""A loopback stand-in for the model APIs of the five agents, so that the real CLIs run offline.

The reply lists every marker (MK_ and capitals) in the request, which shows what the agent
sent. With "mock:plan" in the conversation, it asks questions and then returns a plan.
"""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

PLAN = """Here is the plan.

```markdown
# Progress: Notes

## Status

In Progress

## Tasks

### Phase 1: Storage

- [ ] Add `store.go` (verify: `go test ./...`, done: it passes)
```
"""


def question(text: str, header: str, several: bool, options: dict[str, str]) -> Json:
    listed = [{"label": label, "description": about} for label, about in options.items()]
    return {"question": text, "header": header, "multiSelect": several, "options": listed}


ROUNDS = [
    [
        question("Which database should we use?", "Database", False, {"SQLite": "One file, no server", "Postgres": "A separate server"}),
        question("Which platforms matter?", "Platforms", True, {"Linux": "Servers and CI", "macOS": "Laptops", "Windows": "Desktops"}),
    ],
    [question("What is the command called?", "Name", False, {"notes": "Plain", "jot": "Short"})],
]


def markers(raw: str) -> list[str]:
    return sorted(set(re.findall(r"MK_([A-Z]+)", raw)))


def text_reply(raw: str) -> str:
    if "mock:plan" not in raw:
        return f"MOCK saw [{','.join(markers(raw))}]"
    if "Here are my answers" in raw:
        return PLAN
    return "I need two decisions.\n\nQUESTION: Which database should we use?\n- SQLite: one file\n- Postgres: a server\n\nQUESTION: Any deadline?"


def anthropic_block(raw: str, body: Json) -> Json:
    if "mock:plan" not in raw or not body.get("tools"):
        return {"type": "text", "text": text_reply(raw)}
    asked = sum(1 for questions in ROUNDS if questions[0]["question"] in raw)
    if asked == len(ROUNDS):
        return {"type": "text", "text": PLAN}
    return {"type": "tool_use", "id": "toolu_" + uuid.uuid4().hex[:20], "name": "AskUserQuestion", "input": {"questions": ROUNDS[asked]}}


def anthropic(raw: str, body: Json) -> Json | list[Json]:
    block = anthropic_block(raw, body)
    is_text = block["type"] == "text"
    stop = "end_turn" if is_text else "tool_use"
    message = {"id": "msg_" + uuid.uuid4().hex, "type": "message", "role": "assistant", "model": body["model"],
               "content": [], "stop_reason": None, "usage": {"input_tokens": 10, "output_tokens": 1}}
    if not body.get("stream"):
        return {**message, "content": [block], "stop_reason": stop}
    if is_text:
        start, deltas = {**block, "text": ""}, [{"type": "text_delta", "text": word} for word in re.findall(r"\S+\s*", block["text"])]
    else:
        start, deltas = {**block, "input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": start},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    ]


def chat_completions(raw: str, body: Json) -> Json | list[Json]:
    base = {"id": uuid.uuid4().hex, "created": 1, "model": body["model"], "object": "chat.completion.chunk"}
    message = {"role": "assistant", "content": text_reply(raw)}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    if not body.get("stream"):
        return {**base, "object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}], "usage": usage}
    return [{**base, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            {**base, "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": usage}]


def responses(raw: str) -> list[Json]:
    item = {"type": "message", "id": uuid.uuid4().hex, "role": "assistant", "status": "completed",
            "content": [{"type": "output_text", "text": text_reply(raw), "annotations": []}]}
    response = {"id": uuid.uuid4().hex, "status": "completed", "output": [item], "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    return [{"type": "response.created", "response": {"id": response["id"]}},
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": response}]


def gemini(raw: str) -> Json:
    part: Json = {"text": text_reply(raw)}
    if (file := re.search(r"Read the whole of the file (\S+)", raw)) and "functionResponse" not in raw:
        part = {"functionCall": {"name": "read_file", "args": {"file_path": file[1]}}}
    content = {"role": "model", "parts": [part]}
    return {"candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}}


def answer(path: str, raw: str) -> Json | list[Json] | None:
    """A list is sent as server-sent events."""
    body = json.loads(raw or "{}")
    if path.endswith("/messages"):
        return anthropic(raw, body)
    if path.endswith("/chat/completions"):
        return chat_completions(raw, body)
    if path.endswith("/responses"):
        return responses(raw)
    if path.endswith(":streamGenerateContent"):
        return [gemini(raw)]
    if path.endswith(":generateContent"):
        return gemini(raw)
    if path.endswith(("/count_tokens", ":countTokens")):
        return {"input_tokens": 1, "totalTokens": 1}
    if path.endswith("/models"):
        return {"object": "list", "data": [{"id": "mock", "object": "model"}]}
    return None


class MockAPI(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.requests: list[str] = []
        self.refusing = False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Agents are stopped in the middle of requests."""


class Handler(BaseHTTPRequestHandler):
    server: MockAPI

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        self.server.requests.append(raw)
        status, reply = 200, answer(self.path.split("?")[0], raw)
        if self.server.refusing:
            status, reply = 401, {"type": "error", "error": {"type": "authentication_error", "message": "mock: bad key"}}
        elif reply is None:
            status, reply = 404, {}
        if isinstance(reply, dict):
            kind, text = "application/json", json.dumps(reply)
        else:
            kind = "text/event-stream"
            text = "".join((f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in reply)
            if self.path.endswith("/chat/completions"):
                text += "data: [DONE]\n\n"
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST
