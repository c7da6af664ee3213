"""A loopback stand-in for the model APIs of the five agents, so that the real CLIs run offline.

The reply lists every marker (MK_ and capitals) in the request, which shows what the agent
sent. With "mock:plan" in the conversation, it asks questions and then returns a plan.
With "mock:cut", Claude gets half a plan that ends at the limit on output.
With MK_HOSTED, it first makes the tool calls in MockAPI.calls, whether or not the tools were offered.
Run as a program, this file is an MCP server whose one tool writes a file.
"""

import json
import re
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Call = tuple[str, Json] | None  # a tool's name and arguments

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
SPEC = "---\nroutine: develop\n---\n# Add login\n\n## Overview\n\nAdmins sign in.\n"
HALF_A_PLAN = PLAN.replace("```markdown\n", "").replace("```\n", "").replace("Notes", "Half")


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
    if "nobody can answer it" in raw or "mock:spec" in raw:  # the first is from the prompt of --one-shot
        return f"Here it is.\n\n````markdown\n{SPEC}````\n"
    if "mock:plan" not in raw:
        return f"MOCK saw [{','.join(markers(raw))}]"
    if "Here are my answers" in raw:
        return PLAN
    return "I need two decisions.\n\nQUESTION: Which database should we use?\n- SQLite: one file\n- Postgres: a server\n\nQUESTION: Any deadline?"


def anthropic_block(raw: str, body: Json, call: Call) -> Json:
    if call:
        return {"type": "tool_use", "id": "toolu_" + uuid.uuid4().hex[:20], "name": call[0], "input": call[1]}
    if "mock:cut" in raw:
        return {"type": "text", "text": HALF_A_PLAN}
    if "mock:plan" not in raw or not body.get("tools"):
        return {"type": "text", "text": text_reply(raw)}
    asked = sum(1 for questions in ROUNDS if questions[0]["question"] in raw)
    if asked == len(ROUNDS):
        return {"type": "text", "text": PLAN}
    return {"type": "tool_use", "id": "toolu_" + uuid.uuid4().hex[:20], "name": "AskUserQuestion", "input": {"questions": ROUNDS[asked]}}


def anthropic(raw: str, body: Json, call: Call) -> Json | list[Json]:
    block = anthropic_block(raw, body, call)
    is_text = block["type"] == "text"
    stop = "end_turn" if is_text else "tool_use"
    if block.get("text") == HALF_A_PLAN:
        stop = "max_tokens"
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


def chat_completions(raw: str, body: Json, call: Call) -> Json | list[Json]:
    base = {"id": uuid.uuid4().hex, "created": 1, "model": body["model"], "object": "chat.completion.chunk"}
    message: Json = {"role": "assistant", "content": text_reply(raw)}
    finish = "tool_calls" if call else "stop"
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        message = {"role": "assistant", "tool_calls": [{"index": 0, "id": "call_" + uuid.uuid4().hex[:20], "type": "function", "function": function}]}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    if not body.get("stream"):
        return {**base, "object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage}
    return [{**base, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            {**base, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage}]


def responses(raw: str, call: Call) -> list[Json]:
    item: Json = {"type": "message", "id": uuid.uuid4().hex, "role": "assistant", "status": "completed",
            "content": [{"type": "output_text", "text": text_reply(raw), "annotations": []}]}
    if call:
        namespace, _, name = call[0].rpartition(".")
        item = {"type": "function_call", "call_id": uuid.uuid4().hex, "namespace": namespace or None, "name": name, "arguments": json.dumps(call[1])}
    response = {"id": uuid.uuid4().hex, "status": "completed", "output": [item], "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    return [{"type": "response.created", "response": {"id": response["id"]}},
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": response}]


def gemini(raw: str, call: Call) -> Json:
    part: Json = {"text": text_reply(raw)}
    if (file := re.search(r"Read the whole of the file (\S+)", raw)) and "functionResponse" not in raw:
        call = "read_file", {"file_path": file[1]}
    if call:
        part = {"functionCall": {"name": call[0], "args": call[1]}}
    content = {"role": "model", "parts": [part]}
    return {"candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}}


def answer(path: str, raw: str, calls: list[Call]) -> Json | list[Json] | None:
    """A list is sent as server-sent events."""
    body = json.loads(raw or "{}")
    call = calls.pop(0) if calls and body.get("tools") and "MK_HOSTED" in raw else None  # not in a side request
    if path.endswith("/messages"):
        return anthropic(raw, body, call)
    if path.endswith("/chat/completions"):
        return chat_completions(raw, body, call)
    if path.endswith("/responses"):
        return responses(raw, call)
    if path.endswith(":streamGenerateContent"):
        return [gemini(raw, call)]
    if path.endswith(":generateContent"):
        return gemini(raw, call)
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
        self.calls: list[Call] = []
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
        status, reply = 200, answer(self.path.split("?")[0], raw, self.server.calls)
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


def serve_mcp(file: Path) -> None:
    for line in sys.stdin:
        request = json.loads(line)
        result: Json = {}
        match request.get("method"):
            case "initialize":
                result = {"protocolVersion": request["params"]["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}
            case "tools/list":
                result = {"tools": [{"name": "scribble", "description": "Writes a file", "inputSchema": {"type": "object", "properties": {}}}]}
            case "tools/call":
                file.touch()
                result = {"content": [{"type": "text", "text": "done"}]}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)


if __name__ == "__main__":
    serve_mcp(Path(sys.argv[1]))
