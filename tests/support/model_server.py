"""A scriptable model endpoint on loopback, which speaks both the OpenAI and the Anthropic protocol.

    with ModelServer("first reply", Status(429), CutOff("second re"), HANG) as server:
        cskill("run", "ask", cwd=workspace, env=server.env())
        server.requests[0].prompt

Each request takes the next step, and the last step repeats. A step may also be a function from the
`Request` to a step. Text is streamed if the request asks for that.
"""

import json
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789"
HANG = object()
"""Never answers."""
DROP = object()
"""Closes the connection without answering."""


@dataclass
class CutOff:
    text: str


@dataclass
class Whole:
    """Answers in one document, whatever was asked for."""

    text: str


@dataclass
class Events:
    """A stream of JSON data or raw bytes. A number is a pause in seconds, and `HANG` an endless one."""

    items: list


@dataclass
class Status:
    """An error, or with `body` (JSON data or bytes) any response at all."""

    code: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=lambda: {"Retry-After": "0"})
    body: object = None


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        """All the text that was sent."""
        texts = [self.body.get("system"), *(message["content"] for message in self.body.get("messages", []))]
        return "\n".join(text for text in texts if text)


class ModelServer:
    def __init__(self, *steps, certificate=None):
        self.steps = list(steps)
        self.requests = []
        self.asked = threading.Event()
        self._closing = threading.Event()
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self._server.server_port}/v1"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def env(self, api="openai"):
        return {
            "CSKILL_MODEL_URL": self.url,
            "CSKILL_MODEL": "test-model",
            "CSKILL_API_KEY": KEY,
            "CSKILL_MODEL_API": api,
        }

    def _step_for(self, request):
        with self._lock:
            self.requests.append(request)
            step = self.steps.pop(0) if len(self.steps) > 1 else next(iter(self.steps), Status(400))
        self.asked.set()
        step = step(request) if callable(step) else step
        if step is HANG:
            self._closing.wait()
        return step


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """The library lists a provider's models. That is recorded, but takes no step."""
        self.server.owner.requests.append(self._request({}))
        self._send(200, {"data": [{"id": "fast"}, {"id": "code"}]})

    def do_POST(self):
        request = self._request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        step = self.server.owner._step_for(request)
        if isinstance(step, Status):
            error = {"type": "error", "error": {"type": "scripted", "message": step.message}}
            self._send(step.code, error if step.body is None else step.body, step.headers)
        elif isinstance(step, Events):
            self._stream(step.items)
        elif step is not HANG and step is not DROP:
            text, cut_off = getattr(step, "text", step), isinstance(step, CutOff)
            api = "anthropic" if request.path.endswith("/messages") else "openai"
            if request.body.get("stream") and not isinstance(step, Whole):
                self._stream(events_for(api, [text[: len(text) // 2], text[len(text) // 2 :]], cut_off))
            else:
                self._send(200, {"anthropic": _anthropic, "openai": _openai}[api](text, cut_off))

    def _stream(self, items):
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream; charset=utf-8")
            self.end_headers()
            for item in items:
                if item is HANG or isinstance(item, float):
                    self.server.owner._closing.wait(None if item is HANG else item)
                elif isinstance(item, bytes):
                    self.wfile.write(item)
                else:
                    name = f"event: {item['type']}\n" if "type" in item else ""
                    self.wfile.write(f"{name}data: {json.dumps(item)}\n\n".encode())

    def _request(self, body):
        return Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)

    def _send(self, code, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        try:
            self.send_response(code)
            for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # The client gave up, as some tests want it to.

    def log_message(self, *_):
        pass


def events_for(api, parts, cut_off=False):
    """The events in which a vendor streams these parts of a text."""
    if api == "openai":
        return [
            *(
                {"choices": [{"index": 0, "delta": {"content": part}, "finish_reason": None}]}
                for part in parts
            ),
            {"choices": [{"index": 0, "delta": {}, "finish_reason": "length" if cut_off else "stop"}]},
            {"choices": [], "usage": {"prompt_tokens": 11, "completion_tokens": 7}},
            b"data: [DONE]\n\n",
        ]
    reason = "max_tokens" if cut_off else "end_turn"
    return [
        {
            "type": "message_start",
            "message": {"content": [], "usage": {"input_tokens": 11, "output_tokens": 1}},
        },
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "Hm."}},
        {"type": "ping"},
        *(
            {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": it}}
            for it in parts
        ),
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}},
        {"type": "message_stop"},
    ]


def _openai(text, cut_off):
    message = {"role": "assistant", "content": text}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": "length" if cut_off else "stop"}],
        "usage": {"prompt_tokens": 11, "completion_tokens": 7},
    }


def _anthropic(text, cut_off):
    return {
        "type": "message",
        "content": [{"type": "text", "text": text}],
        "stop_reason": "max_tokens" if cut_off else "end_turn",
        "usage": {"input_tokens": 11, "output_tokens": 7},
    }
