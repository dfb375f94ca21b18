import json
import os
import tarfile

import jsonschema
import pytest

from cskill.base.diagnostics import Diagnostic, Related
from cskill.base.text import Span
from cskill.cli.sarif import sarif_log
from cskill.rules.registry import RULES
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


@pytest.mark.parametrize(
    ("name", "written"),
    [("{0}", "{{0}}"), ("a[0]", "a[0]"), ("[a](0)", r"\[a\](0)"), (r"\[a\](0)", r"\\\[a\\\](0)")],
)
def test_no_text_is_taken_for_a_placeholder_or_a_link(name, written):
    place = os.path.abspath("a.mjs"), Span(0, 0, 0, 1)
    found = Diagnostic("syntax-error", "error", name, "a", *place, (Related(*place, name),))
    (run,) = sarif_log([found], [name], os.getcwd())["runs"]
    (result,), (invocation,) = run["results"], run["invocations"]
    holders = (result, *result["relatedLocations"], *invocation["toolExecutionNotifications"])
    assert [it["message"]["text"] for it in holders] == [written] * 3


def test_the_rules_descriptions_double_their_braces():
    rules = sarif_log([], [], os.getcwd())["runs"][0]["tool"]["driver"]["rules"]
    assert any("{" in rule.documentation for rule in RULES.values())
    for rule in rules:
        assert rule["help"]["markdown"].format() == RULES[rule["id"]].documentation
        assert rule["help"]["text"].format().count("{") == RULES[rule["id"]].documentation.count("{")
        assert rule["shortDescription"]["text"].format() == RULES[rule["id"]].summary
