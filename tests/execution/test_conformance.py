import pytest

from tests.support.workspaces import CONFORMANCE, write_files


@pytest.mark.parametrize("case", CONFORMANCE, ids=lambda case: case["name"])
async def test_the_recorded_outcome(rig, case):
    write_files(rig.root, case["files"])
    outcome = await rig.run(case["skill"], case["prompt"], context=case["context"])
    assert outcome.engine == rig.engine
    found = {"ok": True, "result": outcome.result} if outcome.ok else {"ok": False}
    assert found == case["run"][rig.runtime], outcome.error
    if case["rule"] == "missing-input-format":
        assert outcome.error.phase == "descriptor"
    elif case["rule"] == "action-not-function":
        # A class passes for a function until it is called.
        assert outcome.error.phase == ("action" if outcome.error.name == "TypeError" else "load")
    elif case["rule"] not in (None, "undecidable"):
        assert outcome.error.phase == "load"
    if not outcome.ok:
        assert "--engine builtin" not in outcome.error.message
