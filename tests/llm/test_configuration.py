"""Only settings are read here: no address is contacted."""

import pytest

from cskill.base.errors import UsageError
from cskill.llm.configuration import configured_model, no_model_advice
from cskill.settings.user import UserSettings
from tests.support.command import cskill
from tests.support.workspaces import write_files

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


VENDOR = "https://api.openai.com/v1/chat/completions"


@pytest.mark.parametrize(
    ("variables", "url"),
    [
        ({"OPENAI_URL": LOCAL, "OPENAI_API_KEY": "k"}, CHAT),
        ({"ANTHROPIC_URL": LOCAL, "ANTHROPIC_API_KEY": "k"}, f"{LOCAL}/v1/messages"),
        ({"OPENAI_URL": "http://127.0.0.1:8", "OPENAI_BASE_URL": LOCAL, "OPENAI_API_KEY": "k"}, CHAT),
        ({"OPENAI_API_URL": LOCAL, "OPENAI_API_KEY": "k"}, CHAT),
        ({"OPENAI_PROXY_URL": LOCAL, "OPENAI_PROXY_KEY_ENV": "OPENAI_API_KEY", "OPENAI_API_KEY": "k"}, CHAT),
        ({"OPENAI_PROXY_URL": LOCAL, "OPENAI_PROXY_KEY": "other", "OPENAI_API_KEY": "k"}, VENDOR),
        ({"SOUL_GATEWAY_API_KEY": "other", "OPENAI_API_KEY": "k"}, VENDOR),
    ],
)
def test_a_borrowed_key_goes_where_it_was_meant_to(model_for, variables, url):
    endpoint = model_for(variables).endpoint
    assert (endpoint.request_url, endpoint.key.value) == (url, "k")


def test_a_key_with_no_address_goes_nowhere_and_the_advice_says_why(model_for, tmp_path):
    providers = tmp_path / "models.json"
    providers.write_text(f'{{"providers": {{"p": {{"baseURL": "{LOCAL}", "apiKeyEnv": "OPENAI_API_KEY"}}}}}}')
    for variables, reason in (
        ({"SOUL_GATEWAY_API_KEY": "k"}, "no default address"),
        ({"OPENAI_API_KEY": "k", "LLM_MODELS_CONFIG_PATH": str(providers)}, "another host"),
    ):
        assert model_for(variables) is None
        assert reason in no_model_advice(UserSettings(environment=variables))


@pytest.mark.parametrize(
    ("stored", "key"),
    [
        ('url = "http://127.0.0.1:8"', None),
        ('api = "openai"', None),
        (f'url = "{LOCAL}/other/path"', "k"),
        ("", "k"),
    ],
)
def test_another_address_does_not_inherit_a_stored_key(model_for, tmp_path, stored, key):
    write_files(tmp_path, {".config/cskill/config.toml": f'[model]\nkey = "k"\n{stored}\n'})
    for model in (model_for({"CSKILL_MODEL_URL": LOCAL}), model_for({}, **{"model.url": LOCAL})):
        assert (model.endpoint.key and model.endpoint.key.value) == key


def test_a_named_providers_token_and_its_first_model_by_number():
    environment = {
        "OPENAI_LAB_URL": "http://127.0.0.1:1/v1",
        "OPENAI_LAB_TOKEN": "secret",
        "LLM_MODEL_10": "lab/tenth",
        "LLM_MODEL_2": "lab/second|fast",
        "LLM_MODEL_ANY": "lab/last",
    }
    endpoint = configured_model(UserSettings(environment=environment)).endpoint
    assert (endpoint.name.value, endpoint.key.value) == ("second", "secret")


@pytest.mark.parametrize(
    ("variable", "reason"),
    [("OPENAI_LAB_TOKEN", "set OPENAI_LAB_URL"), ("GEMINI_API_KEY", "OpenAI-compatible")],
)
def test_a_key_that_cannot_be_used_is_explained(variable, reason):
    advice = no_model_advice(UserSettings(environment={variable: "secret"}))
    assert f"{variable} is set" in advice
    assert reason in advice
    assert "secret" not in advice


def test_the_numeric_settings_come_from_the_users_file(tmp_path):
    def model(settings):
        write_files(tmp_path, {"cskill/config.toml": f'[model]\nurl = "http://127.0.0.1:1"\n{settings}'})
        return configured_model(UserSettings(environment={"XDG_CONFIG_HOME": str(tmp_path)}))

    found = model("timeout = 2.5\nmax-tokens = 500\nconcurrency = 1\n")
    assert (found.traffic.timeout, found.max_tokens, found.concurrency) == (2.5, 500, 1)
    for wrong in ("timeout = -1", "max-tokens = 1.5", "concurrency = true"):
        with pytest.raises(UsageError, match=f"`model.{wrong.split()[0]}` must be a positive"):
            model(wrong)


@pytest.mark.parametrize(("port", "is_told"), [(11434, True), (8080, False)])
def test_ollama_users_hear_of_its_small_context(tmp_path, port, is_told):
    done = cskill("doctor", cwd=tmp_path, env={"CSKILL_MODEL_URL": f"http://127.0.0.1:{port}/v1"})
    assert ("OLLAMA_CONTEXT_LENGTH" in done.stdout) == is_told
