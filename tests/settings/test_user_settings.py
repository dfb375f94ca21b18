import pytest

from cskill.base.errors import UsageError
from cskill.settings.node import find_node
from cskill.settings.user import UserSettings
from tests.support.workspaces import write_files


def settings(tmp_path, text, editor=None, **environment):
    write_files(tmp_path, {"cskill/config.toml": text})
    return UserSettings(editor, {"XDG_CONFIG_HOME": str(tmp_path), **environment})


def test_the_editor_wins_over_the_environment_and_that_over_the_file(tmp_path):
    text = '[model]\nurl = "file"\nname = "file"\napi = "file"'
    user = settings(tmp_path, text, {"model.url": "editor"}, CSKILL_MODEL_URL="env", CSKILL_MODEL="env")
    assert [user.get(f"model.{key}").value for key in ("url", "name", "api")] == ["editor", "env", "file"]


def test_a_mistake_is_named_and_a_key_is_never_shown(tmp_path):
    with pytest.raises(UsageError, match=r"no setting `model\.kye`. Did you mean `model\.key`") as raised:
        settings(tmp_path, '[model]\nkye = "secret"').get("model.key")
    assert "secret" not in str(raised.value) + repr(
        settings(tmp_path, 'model.key = "secret"').get("model.key")
    )


def test_a_node_in_the_working_folder_is_not_taken(tmp_path, monkeypatch):
    (write_files(tmp_path, {"node": "#!/bin/sh"}) / "node").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    assert find_node(settings(tmp_path, "", PATH=".")) is None
    with pytest.raises(UsageError, match="CSKILL_NODE names gone, which is not a program"):
        find_node(settings(tmp_path, "", CSKILL_NODE="gone"))
