"""What the applications share: one story, a scripted model, and a loopback stand-in for OpenAI and LangSmith.

Import it first. From then on, the process ends before it would connect to anything else.
"""

import json
import os
import runpy
import sys
import threading
import time
import uuid
from contextlib import chdir, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SNIPPETS = Path(__file__).resolve().parents[2] / "rules" / "snippets"
REQUEST = "Have the clerk look up invoice 17, and then pay it."
MANAGER, CLERK = "You manage payments.", "You look up invoices."
ARGUMENTS = {
    "ask_clerk": {"input": "Look up invoice 17 and report its amount."},
    "read_invoice": {"number": "17"},
    "send_payment": {"number": "17"},
}
PROJECT = str(uuid.uuid4())
runs = {}  # what LangSmith was sent, by id


def read_invoice(number: str) -> str:
    """Read an invoice."""
    return f"Invoice {number} is for 40 euros."


def send_payment(number: str) -> str:
    """Pay an invoice."""
    return f"Paid invoice {number}."


def snippet(name):
    """Run a shipped snippet as it is, and return what it defines."""
    return runpy.run_path(str(SNIPPETS / name))


@contextmanager
def inside(folder):
    Path(folder).mkdir(exist_ok=True)
    with chdir(folder):
        yield


def next_call(tools, results):
    """The model calls each tool that it holds once, and then says that it is done."""
    names = sorted(tools)[results:]
    return names and {"id": f"call_{uuid.uuid4().hex}", "name": names[0], "args": ARGUMENTS[names[0]]}


def _chat(body):
    results = sum(message["role"] == "tool" for message in body["messages"])
    message = {"role": "assistant", "content": "Done."}
    if call := next_call([tool["function"]["name"] for tool in body["tools"]], results):
        function = {"name": call["name"], "arguments": json.dumps(call["args"])}
        message |= {"content": None, "tool_calls": [{"id": call["id"], "type": "function", "function": function}]}
    about = {"id": f"chatcmpl-{uuid.uuid4().hex}", "object": "chat.completion", "created": int(time.time())}
    return about | {"model": body["model"], "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}


def _response(body):
    results = sum(item.get("type") == "function_call_output" for item in body["input"])
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if call := next_call([tool["name"] for tool in body["tools"]], results):
        item = {"type": "function_call", "call_id": call["id"], "name": call["name"]}
        item["arguments"] = json.dumps(call["args"])
    about = {"id": f"resp_{uuid.uuid4().hex}", "object": "response", "created_at": time.time(), "status": "completed"}
    echoed = {key: body.get(key) for key in ("model", "instructions", "tools")}
    return about | echoed | {"output": [item | {"id": f"item_{uuid.uuid4().hex}", "status": "completed"}]}


def _ingest(body):
    for run in body.get("post", []) + body.get("patch", []):
        run.pop("attachments", None)
        runs.setdefault(run["id"], {}).update({key: value for key, value in run.items() if value is not None})
    return {}


def _query(body):
    found = [run for run in runs.values() if not (body.get("is_root") and "parent_run_id" in run)]
    return {"runs": [run | {"session_id": PROJECT} for run in found], "cursors": {"next": None}}


def _info(_):
    limits = {"scale_up_qsize_trigger": 1000, "scale_up_nthreads_limit": 1, "scale_down_nempty_trigger": 4}
    return {"batch_ingest_config": limits | {"size_limit": 100, "use_multipart_endpoint": False}}


_ROUTES = {
    "/v1/chat/completions": _chat,
    "/v1/responses": _response,
    "/runs/batch": _ingest,
    "/runs/query": _query,
    "/info": _info,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        reply = json.dumps(_ROUTES[self.path](body)).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_): ...


def _stay_home(event, arguments):
    # Exporters swallow exceptions, so raising one would go unnoticed.
    if (event == "socket.connect" and arguments[1] != _server.server_address) or (
        event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1")
    ):
        print(f"stopped before {event}{arguments}", file=sys.stderr, flush=True)
        os._exit(70)


_server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
threading.Thread(target=_server.serve_forever, daemon=True).start()
sys.addaudithook(_stay_home)
_url = f"http://127.0.0.1:{_server.server_port}"
os.environ.update(
    OPENAI_BASE_URL=f"{_url}/v1", OPENAI_API_KEY="fake", LANGSMITH_ENDPOINT=_url, LANGSMITH_API_KEY="fake"
)
