"""A Code Skill: the runtime imports its entry and calls `action`."""

from collections.abc import Collection

from cskill import contract
from cskill.skills.kind import DESCRIPTION, FOR_PLANNING, Kind, Section
from cskill.skills.kinds import dynamic


def _holds_code(folder_name: str, files: Collection[str]) -> bool:
    if "src" in files or contract.SPECS_FOLDER in files:
        return True
    if any(name in files for name in dynamic.KIND.side_modules(folder_name)):
        return False
    return any(name.lower().endswith(contract.CODE_SUFFIXES) for name in files)


KIND = Kind(
    "cskill",
    contract.DESCRIPTOR,
    "cskill",
    rank=1,
    sections=(
        DESCRIPTION,
        Section(
            "Input Format",
            (contract.INPUT_FORMAT,),
            "Required: the runtime refuses a skill with no text here. It tells the caller what to write; "
            "`action` gets the raw `promptText`, with no fields made from it.",
        ),
        Section("Output Format", ("output-format",), FOR_PLANNING),
        Section("Constraints", ("constraints",), FOR_PLANNING),
    ),
    other_sections=FOR_PLANNING,
    has_code=True,
    claims_former=_holds_code,
    can_run=True,
    has_template=True,
)
