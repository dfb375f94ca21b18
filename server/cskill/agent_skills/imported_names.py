"""Whether a bundled module has the names that code in the text imports from it."""

import os
from collections.abc import Iterator

from cskill.agent_skills.manual import Reference
from cskill.agent_skills.repeats import Occurrence
from cskill.base.text import did_you_mean
from cskill.languages.interface import SkillCode
from cskill.languages.known import LANGUAGES
from cskill.languages.loading import Fault


def missing_names(code: SkillCode, reference: Reference) -> Iterator[Occurrence]:
    imported, path = reference.imported, reference.target.path
    assert imported is not None
    offered = _offered(code, path, imported.language, imported.module) if imported.names else None
    for name, span in imported.names:
        if offered is not None and name not in offered:
            message = f"`{imported.module}` has no `{name}`.{did_you_mean(name, offered)}"
            yield Occurrence(
                Fault("missing-export", message, reference.page, span, severity="warning"), path, name
            )


def _offered(code: SkillCode, path: str, language: str, written: str) -> list[str] | None:
    """None if that cannot be told."""
    if language == "javascript":
        known = LANGUAGES[language]
        return known.loader.exported_names(code, path) if path.endswith(known.suffixes) else None
    from cskill.languages.python.modules import read_module

    module, (folder, name) = read_module(code.snapshot, path, code.limits.file_size), os.path.split(path)
    if module.tree is None or "*" in module.bindings or module.defines_names_dynamically:
        return None
    # `from scripts import report` names a module.
    is_package = name != f"{written.rpartition('.')[2]}.py"
    below = [it.partition(".")[0] for it in code.snapshot.names(folder)] if is_package else []
    return [*module.bindings, *below]
