"""Only settings are read here: no address is contacted."""

import pytest

from cskill.errors import UsageError
from cskill.models.configuration import configured_model
from cskill.settings.user import UserSettings

LOCAL = "http://127.0.0.1:9"
CHAT = f"{LOCAL}/v1/chat/completions"


@pytest.fixture
def model_for(tmp_path):
    return lambda variables, **editor: configured_model(
        UserSettings(editor, {"HOME": str(tmp_path), **variables})
    )


@pytest.mark.parametrize(
    ("variables", "url", "name", "key"),
    [
        ({"CSKILL_MODEL_URL": f"{LOCAL}/v1/", "CSKILL_MODEL": "m", "CSKILL_API_KEY": "k"}, CHAT, "m", "k"),
        ({"CSKILL_MODEL_URL": LOCAL, "OPENAI_API_KEY": "not for this address"}, CHAT, "code", None),
        ({"CSKILL_MODEL_URL": CHAT}, CHAT, "code", None),
        ({"CSKILL_MODEL_URL": f"{LOCAL}/api/openai"}, f"{LOCAL}/api/openai/chat/completions", "code", None),
        ({"CSKILL_MODEL_URL": LOCAL, "CSKILL_MODEL_API": "Anthropic"}, f"{LOCAL}/v1/messages", "code", None),
        (
            {"SOUL_GATEWAY_BASE_URL": LOCAL, "SOUL_GATEWAY_API_KEY": "k", "OPENAI_API_KEY": "o"},
            CHAT,
            "code",
            "k",
        ),
        ({"OPENAI_BASE_URL": f"{LOCAL}/v1", "OPENAI_API_KEY": "k", "OPENAI_MODEL": "m"}, CHAT, "m", "k"),
        (
            {"OPENAI_API_KEY": "k", "CSKILL_MODEL": "m"},
            "https://api.openai.com/v1/chat/completions",
            "m",
            "k",
        ),
        ({"OPENAI_MINE_URL": CHAT, "OPENAI_MINE_KEY": "k", "LLM_MODEL_1": "mine/a/b|fast"}, CHAT, "a/b", "k"),
        (
            {"ANTHROPIC_API_KEY": "k", "ANTHROPIC_MODEL": "m"},
            "https://api.anthropic.com/v1/messages",
            "m",
            "k",
        ),
        (
            {
                "OPENAI_API_KEY": "o",
                "ANTHROPIC_API_KEY": "k",
                "ANTHROPIC_BASE_URL": LOCAL,
                "CSKILL_MODEL_API": "anthropic",
                "CSKILL_MODEL": "m",
            },
            f"{LOCAL}/v1/messages",
            "m",
            "k",
        ),
    ],
)
def test_which_model_is_chosen(model_for, variables, url, name, key):
    model = model_for(variables)
    endpoint = model.endpoint
    assert (endpoint.request_url, model.name_for("code"), endpoint.key and endpoint.key.value) == (
        url,
        name,
        key,
    )


def test_nothing_is_configured(model_for):
    assert model_for({"OPENAI_API_KEY": " "}) is None


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"CSKILL_MODEL_URL": "sk-secret"}, "CSKILL_MODEL_URL must be a URL"),
        ({"CSKILL_MODEL_URL": "http://[::1"}, "must be a URL"),
        ({"CSKILL_MODEL_URL": "http://127.0.0.1:port"}, "must be a URL"),
        ({"CSKILL_MODEL_URL": LOCAL, "CSKILL_MODEL_API": "gemini"}, "openai or anthropic"),
        ({"CSKILL_MODEL_URL": LOCAL, "CSKILL_API_KEY": "sk-secret\nx"}, "line break"),
        ({"CSKILL_MODEL_URL": LOCAL, "CSKILL_MODEL_TIMEOUT": "soon"}, "positive number"),
        ({"CSKILL_API_KEY": "sk-secret"}, "where to send it"),
    ],
)
def test_settings_that_cannot_work(model_for, variables, message):
    with pytest.raises(UsageError, match=message) as raised:
        model_for(variables)
    assert "sk-secret" not in str(raised.value)
