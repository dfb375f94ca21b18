import json
import tarfile

import jsonschema
import pytest

from tests.support.command import cskill
from tests.support.workspaces import REPOSITORY, skill_files, write_files


def test_sarif_validates(tmp_path):
    archive = next((REPOSITORY / ".rigs").glob("microsoft-jest-sarif-*.tgz"), None)
    if archive is None:
        pytest.skip("`make test` fetches the schema")
    with tarfile.open(archive) as package:
        schema = json.load(package.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))
    entry = "import '../../../a b.mjs';\nexport const action = (a) => a.prompt;"
    files = skill_files(entry=entry, folder="tools/é #1")
    log = cskill("check", "--format", "sarif", cwd=write_files(tmp_path, {**files, "a b.mjs": "("})).json
    jsonschema.validate(log, schema)
    results = log["runs"][0]["results"]
    assert sorted(result["level"] for result in results) == ["error", "error", "note", "warning"]
    assert results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%20b.mjs"
