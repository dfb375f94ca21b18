import pytest

from tests.changes.commands import FILES, reply
from tests.support.model_server import ModelServer
from tests.support.workspaces import write_files


@pytest.fixture
def root(tmp_path):
    return write_files(tmp_path.resolve() / "project", FILES)


@pytest.fixture
def model(monkeypatch):
    with ModelServer(reply) as server:
        for name, value in server.env().items():
            monkeypatch.setenv(name, value)
        yield server
