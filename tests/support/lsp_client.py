"""A small LSP client over stdio that shares no code with the server. Files are named from its root."""

import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from tests.support.command import CSKILL

PATIENCE = 90
NO_ANSWER = object()
"""What a handler returns to leave a request of the server unanswered."""

FULL_CAPABILITIES = {
    "workspace": {
        "configuration": True,
        "codeLens": {"refreshSupport": True},
        "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create", "rename", "delete"]},
    },
    "window": {"workDoneProgress": True, "showMessage": {}, "showDocument": {"support": True}},
    "textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}},
}


class ResponseError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


def path_of(uri):
    return Path(url2pathname(urlsplit(uri).path.replace("%3A", ":")))


def position(line, character=0):
    return {"line": line, "character": character}


class Client:
    """`handlers` answers the server's requests by method; an exception there becomes an error reply."""

    def __init__(
        self, root, *, env=None, cwd=None, command=(*CSKILL, "server", "--stdio"), patience=PATIENCE
    ):
        self.root = Path(root)
        self.patience = patience
        self.handlers = {}
        self.received = []
        self.published = {}
        self._responses = {}
        self._versions = {}
        self._ids = itertools.count(1)
        self._changed = threading.Condition()
        self._writing = threading.Lock()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            command,
            cwd=cwd or root,
            env={**os.environ, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def initialize(self, capabilities=None, options=None, **params):
        defaults = {"processId": os.getpid(), "rootUri": self.root.as_uri(), "initializationOptions": options}
        self.result = self.request("initialize", {**defaults, "capabilities": capabilities or {}, **params})
        self.notify("initialized", {})
        return self

    def stop(self):
        """Returns what the server wrote to standard error."""
        try:
            self.process.stdin.close()
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
        self._reader.join()
        self.process.stdout.close()
        with self._errors:
            self._errors.seek(0)
            return self._errors.read().decode()

    # Messages

    def send_bytes(self, data):
        with self._writing:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def send_body(self, body):
        self.send_bytes(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def send(self, **message):
        self.send_body(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def notify(self, method, params):
        self.send(method=method, params=params)

    def begin(self, method, params):
        identifier = next(self._ids)
        self.send(id=identifier, method=method, params=params)
        return identifier

    def finish(self, identifier):
        self.wait(lambda: identifier in self._responses)
        response = self._responses.pop(identifier)
        if "error" in response:
            raise ResponseError(response["error"])
        return response["result"]

    def request(self, method, params=None):
        return self.finish(self.begin(method, params))

    def wait(self, condition):
        """The condition's first true value."""
        deadline = time.monotonic() + self.patience
        with self._changed:
            while not (value := condition()):
                assert self._reader.is_alive() or condition(), "the server's output ended"
                assert time.monotonic() < deadline, f"still waiting; published: {self.published}"
                self._changed.wait(0.1)
        return value

    def sent(self, method):
        """The parameters of each message of this method that the server has sent."""
        return [message.get("params") for message in list(self.received) if message["method"] == method]

    def message(self, containing):
        shown = lambda: (m for m in self.sent("window/showMessage") if containing in m["message"])  # noqa: E731
        return self.wait(lambda: next(shown(), None))

    # Documents

    def uri(self, name):
        return name if re.match(r"\w\w+:", name) else (self.root / name).as_uri()

    def name_of(self, uri):
        return os.path.relpath(path_of(uri), self.root).replace(os.sep, "/")

    def open(self, name, text=None):
        text = (self.root / name).read_bytes().decode() if text is None else text
        self._versions[name] = 1
        item = {"uri": self.uri(name), "languageId": "plaintext", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})

    def change(self, name, text, start=None, end=None):
        """Replaces the whole text, or what lies between two (line, character) pairs. Returns the version."""
        self._versions[name] += 1
        change = {"text": text}
        if start:
            change["range"] = {"start": position(*start), "end": position(*(end or start))}
        document = {"uri": self.uri(name), "version": self._versions[name]}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
        return self._versions[name]

    def close(self, name):
        self.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(name)}})

    def ask(self, feature, name, at=None, **params):
        if at:
            params["position"] = position(*at)
        return self.request(f"textDocument/{feature}", {"textDocument": {"uri": self.uri(name)}, **params})

    def actions(self, name, line=0, **context):
        """The code actions on a line, by title."""
        where = {"start": position(line), "end": position(line)}
        found = self.ask("codeAction", name, range=where, context={"diagnostics": [], **context})
        return {action["title"]: action for action in found}

    # Diagnostics

    def skills(self):
        """By name. The answer comes only once all diagnostics have been published."""
        return {skill["name"]: skill for skill in self.request("cskill/skills", {})["skills"]}

    def diagnostics(self, name):
        self.skills()
        return self.published.get(self.uri(name), {"diagnostics": []})["diagnostics"]

    def rules(self):
        """What is published now: the sorted rules of each file that has any."""
        return {
            self.name_of(uri): sorted(found["code"] for found in params["diagnostics"])
            for uri, params in list(self.published.items())
            if params["diagnostics"]
        }

    def settled_rules(self):
        self.skills()
        return self.rules()

    def wait_for_rules(self, expected):
        """Sends nothing, so the server has to notice by itself."""
        self.wait(lambda: self.rules() == expected)

    # Commands

    def begin_command(self, command, token=None, **argument):
        if "skill" in argument:
            argument["skill"] = self.uri(argument["skill"])
        params = {"command": command, "arguments": [argument], **({"workDoneToken": token} if token else {})}
        return self.begin("workspace/executeCommand", params)

    def execute(self, command, **argument):
        return self.finish(self.begin_command(command, **argument))

    def invoke(self, item):
        """Does what picking a code action or a lens does."""
        if "edit" in item:
            return apply_edit(item["edit"])
        return self.execute(item["command"]["command"], **item["command"]["arguments"][0])

    def _read(self):
        while header := self.process.stdout.readline():
            length = int(re.fullmatch(rb"Content-Length: (\d+)\r\n", header)[1])
            while self.process.stdout.readline().strip():
                pass
            message = json.loads(self.process.stdout.read(length))
            if "method" in message and "id" in message:
                self._answer(message)
            with self._changed:
                if "method" not in message:
                    self._responses[message["id"]] = message
                else:
                    self.received.append(message)
                if message.get("method") == "textDocument/publishDiagnostics":
                    self.published[message["params"]["uri"]] = message["params"]
                self._changed.notify_all()

    def _answer(self, request):
        try:
            reply = {"result": self.handlers.get(request["method"], lambda _: None)(request.get("params"))}
        except Exception as error:
            reply = {"error": {"code": -32603, "message": str(error)}}
        if reply.get("result") is not NO_ANSWER and not self.process.stdin.closed:
            self.send(id=request["id"], **reply)


def apply_edit(edit):
    """Applies a workspace edit to the disk, counting in UTF-16."""
    plain = [{"textDocument": {"uri": uri}, "edits": edits} for uri, edits in edit.get("changes", {}).items()]
    for change in edit.get("documentChanges", plain):
        if change.get("kind") == "rename":
            os.renames(path_of(change["oldUri"]), path_of(change["newUri"]))
        else:
            path = path_of(change["textDocument"]["uri"])
            text = path.read_bytes().decode()
            spans = [(*offsets(text, made["range"]), made["newText"]) for made in change["edits"]]
            for start, end, new in sorted(spans, key=lambda span: span[0])[::-1]:
                text = text[:start] + new + text[end:]
            path.write_bytes(text.encode())


def offsets(text, where):
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", text)

    def offset(at):
        before = lines[at["line"]].encode("utf-16-le")[: 2 * at["character"]].decode("utf-16-le")
        return len("".join(lines[: at["line"]]) + before)

    return offset(where["start"]), offset(where["end"])


def server_after(*statements):
    """The real server, in a process that first does something else."""
    return [
        sys.executable,
        "-I",
        "-c",
        "\n".join([*statements, "from cskill.cli.main import main; main()"]),
        "server",
    ]
