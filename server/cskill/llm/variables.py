"""The model variables that users already have for AchillesAgentLib and for the vendors' SDKs.

A key goes only to the address that it was set for.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import urlsplit

from cskill.base.lazy_pattern import lazy_pattern
from cskill.llm.claude_aliases import without_alias
from cskill.llm.endpoint import APIS, Endpoint, vendor_endpoint
from cskill.secrets.headers import HEADER_VARIABLES, headers_in
from cskill.settings.dotenv import folders_searched, read_dotenv
from cskill.settings.user import Setting

_GATEWAY_KEY = "SOUL_GATEWAY_API_KEY"
_GATEWAY_URLS = ("SOUL_GATEWAY_BASE_URL", "SOUL_GATEWAY_URL")
_PROVIDERS_FILE = "LLM_MODELS_CONFIG_PATH"
_BEARER_TOKEN = "ANTHROPIC_AUTH_TOKEN"
_OTHER_PROVIDERS_KEY = lazy_pattern(
    r"(GOOGLE|GEMINI|HUGGINGFACE|OPENROUTER|XAI|MISTRAL|AZURE_OPENAI|PLOINKY_AGENT)_API_KEY|HF_TOKEN"
    r"|(GOOGLE|HUGGINGFACE|COPILOT|KIRO)_[A-Z][A-Z0-9_]*_(KEY|TOKEN)"
)
_NAMED_KEY = lazy_pattern(
    r"((?:OPENAI|ANTHROPIC)_(?!API_KEY|ADMIN_KEY|AUTH_TOKEN)[A-Z][A-Z0-9_]*)_(?:KEY|TOKEN|KEY_ENV)"
)


def borrowed_endpoints(environment: Mapping[str, str]) -> Iterator[Endpoint]:
    """The preferred one first."""
    if url := _first(environment, *_GATEWAY_URLS):
        if not url.value.rstrip("/").endswith(("/v1", "/chat/completions")):
            url = url._replace(
                value=url.value.rstrip("/") + "/v1"
            )  # The library adds `/v1` to this variable too.
        yield Endpoint("openai", url, None, _first(environment, _GATEWAY_KEY))
    named = {api: list(_named_providers(environment, api)) for api in APIS}
    claimed = {found.key for endpoints in named.values() for found in endpoints}
    for api in APIS:
        keys = [f"{api.upper()}_API_KEY", *([_BEARER_TOKEN] if api == "anthropic" else [])]
        url, key = _own_url(environment, api), _first(environment, *keys)
        vendor = vendor_endpoint(api, _own_model(environment, api), key)._replace(
            key_is_bearer=key is not None and key.origin == _BEARER_TOKEN,
            headers=tuple(_own_headers(environment, api)),
            provider=api,
        )
        if url:
            yield vendor._replace(url=url)
        elif key and key not in claimed and not _is_for_another_host(environment, vendor):
            yield vendor
        yield from named[api]


def unusable_keys(environment: Mapping[str, str]) -> Iterator[str]:
    """Why each key that is set goes nowhere, for when there is no endpoint at all."""
    if _first(environment, _GATEWAY_KEY):
        yield f"{_GATEWAY_KEY} is set, but the gateway has no default address: set {_GATEWAY_URLS[0]}."
    for prefix in map(str.upper, APIS):
        if key := _first(environment, f"{prefix}_API_KEY"):
            yield (
                f"{key.origin} is set, but the file in {_PROVIDERS_FILE} gives it to another host than "
                f"the vendor's: set {prefix}_BASE_URL to where it should go."
            )
    for variable in sorted(name for name in environment if _first(environment, name)):
        if named := _NAMED_KEY.fullmatch(variable):
            yield f"{variable} is set, but nothing says where to send it: set {named[1]}_URL."
        elif _OTHER_PROVIDERS_KEY.fullmatch(variable):
            yield (
                f"{variable} is set, but cskill speaks only OpenAI's and Anthropic's protocols: give it that "
                "provider's OpenAI-compatible URL and the key, as above."
            )


def aimed_elsewhere(endpoint: Endpoint, environment: Mapping[str, str], folders: Iterable[str]) -> str | None:
    """Why a key must not go to its vendor: a `.env` that the library could load gives it to another host."""
    if endpoint.key is None or not endpoint.is_default:
        return None
    for folder in folders_searched(folders, environment):
        path = os.path.join(folder, ".env")
        if variable := _aiming_variable(endpoint, environment, dict(read_dotenv(path)), folder):
            return (
                f"The key in {endpoint.key.origin} is not sent to {endpoint.host}, because {variable} in "
                f"{path} aims it at another host. A workspace cannot choose cskill's endpoint: if you trust "
                f"that address, set {variable} in your own environment."
            )
    return None


def _aiming_variable(
    vendor: Endpoint, environment: Mapping[str, str], dotenv: dict[str, str], folder: str
) -> str | None:
    assert vendor.key
    if dotenv.get(_PROVIDERS_FILE):
        dotenv[_PROVIDERS_FILE] = os.path.join(folder, dotenv[_PROVIDERS_FILE])
    exported = {name: value for name, value in environment.items() if value}
    # The library prefers what is exported. Other loaders, and a shell that reads the file, do not.
    for variables in (dotenv | exported, exported | dotenv) if dotenv else ():
        for other in borrowed_endpoints(variables):
            has_the_key = other.key is not None and other.key.value == vendor.key.value
            if has_the_key and other.url.origin in dotenv and other.host != vendor.host:
                return other.url.origin
        if _PROVIDERS_FILE in dotenv and _is_for_another_host(variables, vendor):
            return _PROVIDERS_FILE
    return None


def _first(environment: Mapping[str, str], *names: str) -> Setting | None:
    values = ((environment.get(name, "").strip(), name) for name in names)
    return next((Setting(value, name) for value, name in values if value), None)


def _own_url(environment: Mapping[str, str], api: str) -> Setting | None:
    return _first(environment, *(f"{api.upper()}_{name}" for name in ("BASE_URL", "URL", "API_BASE")))


def _own_model(environment: Mapping[str, str], api: str) -> Setting | None:
    name = _first(environment, f"{api.upper()}_MODEL")
    return without_alias(name, environment) if name and api == "anthropic" else name


def _own_headers(environment: Mapping[str, str], api: str) -> Iterator[tuple[str, Setting]]:
    for variable in HEADER_VARIABLES[api]:
        if text := _first(environment, variable):
            yield from ((name, Setting(value, variable)) for name, value in headers_in(variable, text.value))


def _named_providers(environment: Mapping[str, str], api: str) -> Iterator[Endpoint]:
    """The library's form for further providers, such as OPENAI_LOCAL_URL with OPENAI_LOCAL_KEY."""
    prefix = api.upper()
    for variable in sorted(environment):
        match = re.fullmatch(rf"{prefix}_(?!BASE_URL)([A-Z][A-Z0-9_]*)_URL", variable)
        if match and (url := _first(environment, variable)):
            stem = f"{prefix}_{match[1]}"
            keys = (
                environment.get(f"{stem}_KEY_ENV", ""),
                f"{stem}_KEY",
                f"{stem}_TOKEN",
                f"{match[1]}_API_KEY",
            )
            name = _listed_model(environment, match[1]) or _own_model(environment, api)
            yield Endpoint(api, url, name, _first(environment, *keys), provider=match[1].lower())


def _listed_model(environment: Mapping[str, str], provider: str) -> Setting | None:
    """The library lists a provider's models as `LLM_MODEL_1=provider/name|tier|…`."""
    listed = filter(None, map(re.compile(r"LLM_MODEL_([0-9]{0,9}).*").fullmatch, environment))
    for _, variable in sorted((float(match[1] or "inf"), match[0]) for match in listed):
        owner, _, name = environment[variable].partition("|")[0].strip().partition("/")
        if name and owner.upper() == provider:
            return Setting(name, variable)
    return None


def _is_for_another_host(environment: Mapping[str, str], vendor: Endpoint) -> bool:
    """Whether the library's file of providers uses the vendor's key variable, but never with the vendor."""
    path = _first(environment, _PROVIDERS_FILE)
    if path is None or vendor.key is None:
        return False
    try:
        with open(path.value, "rb") as file:
            providers = json.load(file)["providers"].values()
        hosts = {
            urlsplit(provider["baseURL"]).hostname
            for provider in providers
            if provider.get("apiKeyEnv") == vendor.key.origin and provider.get("baseURL")
        }
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
    return bool(hosts) and vendor.host not in hosts
