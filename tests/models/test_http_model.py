import asyncio
import socket

import pytest

from cskill.models import http_model
from cskill.models.configuration import configured_model
from cskill.models.model import Message, ModelError, Reply
from cskill.settings.user import UserSettings
from tests.support.model_server import DROP, HANG, KEY, CutOff, ModelServer, Status

MESSAGES = [Message("system", "be brief"), Message("user", "hi")]
both_apis = pytest.mark.parametrize("api", ["openai", "anthropic"])


def ask(server, api="openai", env=None, **options):
    model = configured_model(UserSettings(environment=server.env(api) | (env or {})))
    return model.complete(MESSAGES, **options)


@pytest.fixture
def pauses(monkeypatch):
    """The pauses that back-off asked for, without the waiting."""
    asked, sleep = [], asyncio.sleep

    async def record(seconds):
        asked.extend([seconds] if seconds else [])
        await sleep(0)

    monkeypatch.setattr(http_model.asyncio, "sleep", record)
    return asked


async def test_the_openai_request():
    with ModelServer("hello") as server:
        assert await ask(server, max_tokens=5, temperature=0) == Reply("hello", False, 11, 7)
    (request,) = server.requests
    assert (request.path, request.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    messages = [{"role": "system", "content": "be brief"}, {"role": "user", "content": "hi"}]
    assert request.body == {"model": "test-model", "messages": messages, "max_tokens": 5, "temperature": 0}


async def test_the_anthropic_request():
    with ModelServer("hello") as server:
        assert await ask(server, "anthropic") == Reply("hello", False, 11, 7)
    (request,) = server.requests
    assert (request.path, request.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert request.headers["anthropic-version"] == "2023-06-01"
    assert "authorization" not in request.headers
    messages = [{"role": "user", "content": "hi"}]
    assert request.body == {
        "model": "test-model",
        "system": "be brief",
        "messages": messages,
        "max_tokens": 8192,
    }


async def test_only_text_blocks_are_the_reply():
    blocks = [
        {"type": "thinking", "thinking": "hm"},
        {"type": "text", "text": "a"},
        {"type": "text", "text": "b"},
    ]
    with ModelServer(Status(200, body={"content": blocks, "stop_reason": "end_turn"})) as server:
        assert await ask(server, "anthropic") == Reply("ab")


@both_apis
async def test_a_cut_off_reply_is_marked_and_an_empty_one_is_an_error(api):
    with ModelServer(CutOff("par"), CutOff(""), " \n") as server:
        assert (await ask(server, api))[:2] == ("par", True)
        assert (await ask(server, api))[:2] == ("", True)
        with pytest.raises(ModelError, match="empty reply"):
            await ask(server, api)


@both_apis
async def test_passing_failures_are_retried_with_growing_pauses(api, pauses):
    with ModelServer(Status(429, headers={}), DROP, Status(529, headers={}), "at last") as server:
        assert (await ask(server, api)).text == "at last"
    assert len(pauses) == 3
    assert pauses[0] < pauses[1] < pauses[2]


async def test_retry_after_is_obeyed_within_reason(pauses):
    dated = Status(503, headers={"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"})
    steps = Status(429, headers={"Retry-After": "7"}), dated, Status(429, headers={"Retry-After": "3600"})
    with ModelServer(*steps) as server, pytest.raises(ModelError, match="pause of 3600 s"):
        await ask(server)
    assert pauses == [7]


async def test_it_gives_up_in_the_end():
    with (
        ModelServer(Status(500, "overheated")) as server,
        pytest.raises(ModelError, match=r"500: overheated.*4 att"),
    ):
        await ask(server)
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Status(401, f"Bad key {KEY}"), "HTTP 401: Bad key [hidden]. Check the key in CSKILL_API_KEY."),
        (Status(404, body=b"<h1>Not found</h1>"), "Check the URL in CSKILL_MODEL_URL"),
        (Status(307, headers={"Location": "/elsewhere"}), "HTTP 307"),
        (Status(429, body={"error": {"message": "No credit", "code": "insufficient_quota"}}), "No credit"),
        (Status(200, body=b"<html>"), "did not answer in the openai protocol"),
        (Status(200, body={"choices": []}), "did not answer in the openai protocol"),
        (Status(200, body={"error": "model is loading"}), "model is loading"),
        (Status(200, body={"choices": [{"message": {"content": None, "refusal": "No."}}]}), "refused: No."),
        (
            Status(200, body={"choices": [{"message": {}, "finish_reason": "content_filter"}]}),
            "content filter",
        ),
    ],
)
async def test_lasting_failures_are_explained_and_not_retried(step, message):
    with ModelServer(step) as server, pytest.raises(ModelError) as raised:
        await ask(server)
    assert message in str(raised.value)
    assert len(server.requests) == 1


async def test_parameters_that_a_newer_model_refuses_are_amended():
    tokens = Status(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    with ModelServer(tokens, Status(400, "Unsupported value: 'temperature'"), "fine") as server:
        assert (await ask(server, max_tokens=9, temperature=0)).text == "fine"
    assert set(server.requests[-1].body) == {"model", "messages", "max_completion_tokens"}


async def test_a_hanging_endpoint_times_out():
    with ModelServer(HANG) as server, pytest.raises(ModelError, match=r"no reply in 0\.2 s"):
        await ask(server, env={"CSKILL_MODEL_TIMEOUT": "0.2"})


async def test_a_dead_endpoint_is_named_without_its_password():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        model = configured_model(
            UserSettings(environment={"CSKILL_MODEL_URL": f"http://me:hunter2@{address}"})
        )
        with pytest.raises(ModelError) as raised:
            await model.complete(MESSAGES)
    assert f"Cannot connect to the model at http://{address}/v1/chat/completions" in str(raised.value)
    assert "hunter2" not in str(raised.value)


async def test_a_local_endpoint_bypasses_the_proxy(monkeypatch):
    with ModelServer("proxied") as proxy, ModelServer("direct") as server:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        assert (await ask(server)).text == "direct"
