"""A local OpenAI-compatible server that says what a test tells it to.

with ScriptedModel({"choice": 1}, "not JSON", 500, SILENCE) as model:
    ask(model.judge(), ...)      # or put model.policy() in memwarden.toml
    model.questions              # what it was asked
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from memwarden.project.policy import Judge

SILENCE = object()


class Calls:
    """A reply that calls tools, each given as its name and its arguments."""

    def __init__(self, *calls):
        self.made = [
            {"id": f"c{n}", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for n, (name, arguments) in enumerate(calls)
        ]


class ScriptedModel:
    """A reply is JSON data, raw text, an HTTP status, SILENCE, or a function of the question."""

    def __init__(self, *replies):
        self.replies = list(replies)
        self.requests = []
        self.headers = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.base_url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def questions(self):
        return [json.loads(request["messages"][-1]["content"]) for request in self.requests]

    def judge(self, **settings):
        return Judge(base_url=self.base_url, model="scripted", **settings)

    def policy(self, timeout=10):
        return f'[judge]\nbase_url = "{self.base_url}"\nmodel = "scripted"\ntimeout = {timeout}\n'


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        model.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        model.headers.append(self.headers)
        known = self.path == "/v1/chat/completions" and model.replies
        reply = model.replies.pop(0) if known else 404
        if callable(reply):
            reply = reply(model.questions[-1])
        if reply is SILENCE:
            model.closing.wait()
        elif isinstance(reply, Calls):
            self._send({"role": "assistant", "content": None, "tool_calls": reply.made})
        elif isinstance(reply, int):
            self.send_error(reply)
        else:
            self._say(reply if isinstance(reply, str) else json.dumps(reply))

    def _say(self, content):
        self._send({"role": "assistant", "content": content})

    def _send(self, message):
        usage = {"prompt_tokens": 100, "completion_tokens": 7}
        body = json.dumps({"choices": [{"message": message}], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
