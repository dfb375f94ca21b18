import contextlib
import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.execution.support import GENERATIONS, RIGS, Workspace
from tests.testing.support import Project

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_USER_VARIABLES = ("CSKILL_", "OPENAI_", "ANTHROPIC_", "SOUL_GATEWAY_", "LLM_MODELS_", "ACHILLES_")
_KEPT = ("CSKILL_NODE", "CSKILL_TEST_")


@pytest.fixture(autouse=True)
def no_user_settings(monkeypatch, tmp_path_factory):
    """No test sees the developer's models, keys, configuration or cache."""
    for name in list(os.environ):
        if name.startswith(_USER_VARIABLES) and not name.startswith(_KEPT):
            monkeypatch.delenv(name)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    # Python skills with no environment of their own get the Python that runs the tests.
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    home = tmp_path_factory.mktemp("user")
    for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(home / name.lower()))


@pytest.fixture(autouse=os.name == "nt")
def skip_without_symlinks(monkeypatch):
    """Windows lets few users make a symlink, and Wine only pretends to."""
    symlink = os.symlink

    def symlink_or_skip(target, path, *arguments, **options):
        with contextlib.suppress(OSError):
            symlink(target, path, *arguments, **options)
        # pytest makes links called `…current` to its temporary folders, and does without them.
        if not os.path.islink(path) and not str(path).endswith("current"):
            pytest.skip("needs a symlink")

    monkeypatch.setattr(os, "symlink", symlink_or_skip)


@pytest.fixture
def workspace(tmp_path):
    """The built-in engine, with the arguments of both generations."""
    return Workspace(tmp_path)


@pytest.fixture(params=RIGS, ids="-".join)
def rig(request, tmp_path):
    """Each engine with each generation: a test that takes this proves that they agree."""
    return Workspace(tmp_path, *request.param)


@pytest.fixture
def project(tmp_path):
    """With no library."""
    return Project(tmp_path)


@pytest.fixture(params=GENERATIONS)
def app(request, tmp_path):
    """With each version of the library."""
    return Project(tmp_path, request.param)


@pytest.fixture(params=[None, *GENERATIONS])
def any_project(request, tmp_path):
    return Project(tmp_path, request.param)
