"""Fixtures that start the real server. Each also proves that it logged no failure of its own."""

import pytest

from tests.support.lsp_client import Client
from tests.support.workspaces import write_files


@pytest.fixture
def launch(tmp_path):
    """A server that has not been sent `initialize`."""
    clients = []

    def launch(files=(), *, root=None, **process):
        root = root or tmp_path.resolve() / "workspace"
        root.mkdir(exist_ok=True)
        clients.append(Client(write_files(root, dict(files)), **process))
        return clients[-1]

    yield launch
    for errors in [client.stop() for client in clients]:
        assert "Traceback" not in errors, errors


@pytest.fixture
def serve(launch):
    def serve(files=(), capabilities=None, options=None, **process):
        return launch(files, **process).initialize(capabilities, options)

    return serve
