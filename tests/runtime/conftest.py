import pytest

from tests.runtime.support import RIGS, Workspace


@pytest.fixture
def workspace(tmp_path):
    """The built-in engine, with the arguments of both generations."""
    return Workspace(tmp_path)


@pytest.fixture(params=RIGS, ids="-".join)
def rig(request, tmp_path):
    """Each engine with each generation: a test that takes this proves that they agree."""
    return Workspace(tmp_path, *request.param)
