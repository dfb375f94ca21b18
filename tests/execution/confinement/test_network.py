"""An example connects only if it says so. Every server here is the test's own, on loopback."""

import json
import re
import shutil
import socket
import socketserver
import threading

import pytest

from cskill.execution.confinement import system_guard
from cskill.execution.processes import connection
from tests.execution.confinement.support import needs_reports, run
from tests.execution.support import needs_checkout
from tests.support.model_server import ModelServer
from tests.support.systems import IS_WINE
from tests.testing.support import example

HEAD = """import { spawnSync } from 'node:child_process';
import dgram from 'node:dgram';
import dns from 'node:dns/promises';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
"""
JAVASCRIPT = {
    "fetch": "await fetch(`http://127.0.0.1:${port}`)",
    "http": "await once(http.get({ host: '127.0.0.1', port }), 'finish')",
    "socket": "await once(net.connect(port, '127.0.0.1'), 'connect')",
    "udp": "await new Promise((done) => dgram.createSocket('udp4').send('a', port, '127.0.0.1', done))",
    "dns": "const it = new dns.Resolver({ timeout: 1, tries: 1 }); it.setServers([`127.0.0.1:${port}`]); "
    "await it.resolve4('a.test')",
    "node": "spawnSync(process.execPath, ['-e', `net.connect(${port}, '127.0.0.1', () => process.exit())`])",
}
PYTHON = {
    "socket": "socket.create_connection(('127.0.0.1', port))",
    "asyncio": "asyncio.run(asyncio.open_connection('127.0.0.1', port))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'a', ('127.0.0.1', port))",
}


class Listener:
    def __init__(self, way="tcp"):
        self.reached = threading.Event()
        kind = socketserver.UDPServer if way in ("udp", "dns") else socketserver.TCPServer
        self._server = kind(("127.0.0.1", 0), self._greet)
        self.port = self._server.server_address[1]

    def _greet(self, connection, *_):
        self.reached.set()
        if isinstance(connection, socket.socket) and connection.recv(1 << 16):
            connection.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def connecting_skill(project, language, way, port, examples=None):
    if language == "python":
        entry = f"import asyncio, socket\nport = {port}\ndef action(args):\n    try: {PYTHON[way]}\n"
        project.python_skill("demo", f"{entry}    except OSError: pass\n    return 1", examples)
    else:
        body = f"const port = {port};\ntry {{ {JAVASCRIPT[way]}; }} catch {{}}\nreturn 1;"
        project.skill("demo", body, examples, head=HEAD)


@pytest.mark.parametrize(
    ("language", "way"), [*(("javascript", it) for it in JAVASCRIPT), *(("python", it) for it in PYTHON)]
)
def test_a_connection_needs_the_key(project, has_guard, language, way):
    with Listener(way) as listener:
        connecting_skill(project, language, way, listener.port)
        refused = run(project)
        target = r"a name server, for a\.test" if way == "dns" else "(?!)"
        assert re.search(
            rf"tried to connect to (127\.0\.0\.1:{listener.port}|{target})\.", refused.error.message
        )
        assert "`network = true`" in refused.error.message
        assert not listener.reached.is_set()
        if IS_WINE and way == "fetch":
            return  # Wine lacks a socket option that `fetch` sets.
        allowed = run(project, network=True)
        assert (allowed.result, allowed.used_network) == (1, True)
        assert listener.reached.wait(30)


@needs_reports
def test_another_program_needs_the_key_too(any_project):
    with Listener() as listener:
        command = json.dumps(["-c", f"echo > /dev/tcp/127.0.0.1/{listener.port}"])
        any_project.skill(
            "demo", f"spawnSync('{shutil.which('bash')}', {command}, {{ env: {{}} }});", head=HEAD
        )
        assert f"127.0.0.1:{listener.port}" in run(any_project).error.message
        assert not listener.reached.is_set()


def test_the_key_may_stand_under_defaults_and_holds_in_place_too(any_project):
    with Listener() as listener:
        examples = (
            "[defaults]\nnetwork = true\n" + example(result="1") + example("b", result="1", network="false")
        )
        connecting_skill(any_project, "javascript", "socket", listener.port, examples)
        for arguments in ((), ("--in-place",)):
            report = any_project.cskill("test", "--format", "json", *arguments).json
            assert [it["ok"] for it in report["skills"][0]["examples"]] == [True, False]


@pytest.mark.parametrize("arguments", [(), ("--scratch",)])
@pytest.mark.parametrize("language", ["javascript", "python"])
def test_saving_records_the_key_where_it_was_needed(project, language, arguments):
    with Listener() as listener:
        connecting_skill(project, language, "socket", listener.port)
        project.skill("quiet", "return 1;")
        for name in ("demo", "quiet"):
            assert project.cskill("run", name, "--save", "a", *arguments).code == 0
        assert "network = true" in project.examples()
        assert "network" not in project.examples("quiet")
        project.passes()


def test_a_channel_over_loopback_admits_no_other_connection(app, monkeypatch):
    """As on Windows."""
    monkeypatch.setattr(connection, "CAN_PASS_SOCKETS", False)
    monkeypatch.setattr(system_guard, "has_system_guard", lambda: False)
    with Listener() as listener:
        connecting_skill(app, "javascript", "socket", listener.port)
        assert f"connect to 127.0.0.1:{listener.port}." in run(app).error.message


def test_the_key_takes_only_true_or_false(project):
    project.skill("demo", "return 1;", example(result="1", network='"yes"'))
    assert "`network` must be true or false" in project.fails()


def test_a_model_call_needs_no_key(any_project):
    any_project.skill("demo", "return args.llmAgent.complete({ prompt: 'a' });", example(result='"reply"'))
    with ModelServer("reply") as server:
        any_project.passes(env=server.env())
        any_project.cskill("run", "demo", "--scratch", "--save", "b", env=server.env())
    assert 'name = "b"' in any_project.examples()
    assert "network" not in any_project.examples()


def test_the_librarys_own_model_needs_no_key_and_gives_the_skill_none(app):
    needs_checkout(app.generation)
    body = """
        const reply = await args.llmAgent.complete({ prompt: 'a', model: 'local/m' });
        if (args.promptText === 'too') await fetch(process.env.OPENAI_LOCAL_URL).catch(() => {});
        return reply;"""
    app.skill("demo", body, example(result='"reply"') + example("b", "too", result='"reply"'))
    with ModelServer("reply") as server:
        env = {"OPENAI_LOCAL_URL": f"{server.url}/chat/completions", "OPENAI_LOCAL_KEY": "k"}
        report = app.cskill("test", "--format", "json", env=env | {"LLM_MODEL_1": "local/m|fast"}).json
    first, second = report["skills"][0]["examples"]
    assert first["ok"], first
    assert second["run"]["error"]["phase"] == "confinement"
