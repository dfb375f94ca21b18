import pytest

from cskill.execution.confinement import system_guard


@pytest.fixture(params=["system guard", "no system guard"])
def has_guard(request, monkeypatch):
    """For runs in this process."""
    if request.param == "no system guard":
        monkeypatch.setattr(system_guard, "has_system_guard", lambda: False)
    elif not system_guard.has_system_guard():
        pytest.skip("this system has no guard")
    return request.param == "system guard"
