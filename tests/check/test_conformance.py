import pytest

from tests.support.command import cskill
from tests.support.workspaces import CONFORMANCE, write_files


@pytest.mark.parametrize("runtime", ["any", "recursive", "main"])
def test_every_case_gives_its_rule_and_no_other_error(tmp_path, runtime):
    for case in CONFORMANCE:
        write_files(tmp_path / case["name"], case["files"])
    report = cskill("check", "--format", "json", "--runtime", runtime, cwd=tmp_path).json
    assert len(report["skills"]) == len(CONFORMANCE)
    found = {case["name"]: set() for case in CONFORMANCE}
    for diagnostic in report["diagnostics"]:
        if diagnostic["severity"] == "error" or diagnostic["rule"] == "internal-error":
            found[diagnostic["skill"].partition("/")[0]].add(diagnostic["rule"])
    assert found == {case["name"]: {case["rule"]} - {None, "undecidable"} for case in CONFORMANCE}
