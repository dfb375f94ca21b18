"""Which model to use: cskill's own settings, else the variables that the user already has."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from cskill.errors import UsageError
from cskill.models.endpoint import APIS, Endpoint
from cskill.models.http_model import HttpModel
from cskill.settings.user import Setting, UserSettings

NO_MODEL_ADVICE = (
    "No model is configured. Set CSKILL_MODEL_URL to a base URL such as http://127.0.0.1:8080/v1, "
    "CSKILL_MODEL to the model's name and, if it needs one, CSKILL_API_KEY. "
    "SOUL_GATEWAY_API_KEY, OPENAI_API_KEY or ANTHROPIC_API_KEY is enough too."
)
_TIMEOUT_VARIABLE = "CSKILL_MODEL_TIMEOUT"
_DEFAULT_TIMEOUT = 120.0
_VENDOR_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com/v1"}
_VENDOR_MODELS = {"openai": "gpt-5.4-mini", "anthropic": "claude-sonnet-5"}
_GATEWAY_URL = "https://soul.axiologic.dev/v1"


def configured_model(user: UserSettings) -> HttpModel | None:
    """None if nothing is configured. Settings that cannot work are a `UsageError`."""
    endpoint = find_endpoint(user)
    return HttpModel(endpoint, _timeout(user.environment)) if endpoint else None


def has_own_model(user: UserSettings) -> bool:
    """Whether cskill was given a model, rather than borrowing variables meant for other programs."""
    return any(user.get(key) for key in ("model.url", "model.name", "model.key"))


def find_endpoint(user: UserSettings) -> Endpoint | None:
    url, name, key, chosen = (user.get(f"model.{field}") for field in ("url", "name", "key", "api"))
    api = chosen.value.lower() if chosen else "openai"
    if chosen and api not in APIS:
        raise UsageError(f"{chosen.origin} must be {' or '.join(APIS)}, not {chosen.value!r}.")
    if url:
        # A key that was meant for a vendor is never sent to another address.
        return _checked(Endpoint(api, url, name, key))
    if key:
        if not chosen:
            raise UsageError(
                f"{key.origin} holds a key, but nothing says where to send it. "
                "Set CSKILL_MODEL_URL, or CSKILL_MODEL_API to use that vendor's own service."
            )
        return _checked(
            Endpoint(api, _default(_VENDOR_URLS[api]), name or _default(_VENDOR_MODELS[api]), key)
        )
    borrowed = list(_borrowed(user.environment))
    if not borrowed:
        return None
    endpoint = next((found for found in borrowed if found.api == api), borrowed[0])
    return _checked(endpoint._replace(name=name or endpoint.name))


def _default(value: str) -> Setting:
    return Setting(value, "the default")


def _borrowed(environment: Mapping[str, str]) -> Iterator[Endpoint]:
    def first(*names: str) -> Setting | None:
        values = ((environment.get(name, "").strip(), name) for name in names)
        return next((Setting(value, name) for value, name in values if value), None)

    url, key = first("SOUL_GATEWAY_BASE_URL", "SOUL_GATEWAY_URL"), first("SOUL_GATEWAY_API_KEY")
    if url and not url.value.rstrip("/").endswith(("/v1", "/chat/completions")):
        url = url._replace(value=url.value.rstrip("/") + "/v1")  # As the library reads this variable.
    if url or key:
        yield Endpoint("openai", url or _default(_GATEWAY_URL), None, key)
    for api in APIS:
        prefix = api.upper()
        url, key = first(f"{prefix}_BASE_URL", f"{prefix}_API_BASE"), first(f"{prefix}_API_KEY")
        name = first(f"{prefix}_MODEL")
        if url or key:
            yield Endpoint(
                api, url or _default(_VENDOR_URLS[api]), name or _default(_VENDOR_MODELS[api]), key
            )
        # The library's form for further providers, such as OPENAI_LOCAL_URL with OPENAI_LOCAL_KEY.
        for variable in sorted(environment):
            match = re.fullmatch(rf"{prefix}_(?!BASE_URL)([A-Z][A-Z0-9_]*)_URL", variable)
            if match and (url := first(variable)):
                stem = f"{prefix}_{match[1]}"
                key = first(environment.get(f"{stem}_KEY_ENV", ""), f"{stem}_KEY", f"{match[1]}_API_KEY")
                yield Endpoint(api, url, _listed_model(environment, match[1]) or name, key)


def _listed_model(environment: Mapping[str, str], provider: str) -> Setting | None:
    """The library lists a provider's models as `LLM_MODEL_1=provider/name|tier|…`."""
    for variable in sorted(name for name in environment if name.startswith("LLM_MODEL_")):
        owner, _, name = environment[variable].partition("|")[0].strip().partition("/")
        if name and owner.upper() == provider:
            return Setting(name, variable)
    return None


def _checked(endpoint: Endpoint) -> Endpoint:
    try:
        parts = urlsplit(endpoint.url.value)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        # The value is not shown: it may be a key in the wrong variable.
        raise UsageError(f"{endpoint.url.origin} must be a URL such as http://127.0.0.1:8080/v1.")
    if endpoint.key and not re.fullmatch(r"[ -~]+", endpoint.key.value):
        raise UsageError(f"The key in {endpoint.key.origin} has a line break or a character outside ASCII.")
    return endpoint


def _timeout(environment: Mapping[str, str]) -> float:
    text = environment.get(_TIMEOUT_VARIABLE, "").strip()
    try:
        seconds = float(text or _DEFAULT_TIMEOUT)
    except ValueError:
        seconds = 0
    if not 0 < seconds < 1e9:
        raise UsageError(f"{_TIMEOUT_VARIABLE} must be a positive number of seconds, not {text!r}.")
    return seconds
