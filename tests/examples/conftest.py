import pytest

from tests.examples.support import Project
from tests.runtime.support import GENERATIONS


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
