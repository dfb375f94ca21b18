"""Words of a former version in what is not JavaScript: specs, descriptors, settings and scripts."""

import os
import re
from collections.abc import Iterator, Mapping

from cskill import contract
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import has_word
from cskill.contract.members import MODEL_TIERS
from cskill.contract.runtime import AGENT_FIELDS, ANY, Runtime
from cskill.files.snapshot import Snapshot
from cskill.languages.known import language_of
from cskill.migration.steps import ManualStep, replacement
from cskill.skills.model import Skill
from cskill.skills.project_files import project_files

_FORMER_FILES = {
    contract.FORMER_SKILLS_FOLDER: f" The folder is now `{contract.SKILLS_FOLDER}`.",
    **dict.fromkeys(contract.FORMER_DESCRIPTORS, " The runtime no longer reads that descriptor."),
}
_SETTINGS = lazy_pattern(r"\.(json|toml|ya?ml|sh|ps1|cmd|bat)$|^(Docker|Make)file")
_UNPARSED_CODE = lazy_pattern(r"\.([cm]?tsx?|jsx)$")
_NODE_SCRIPT = lazy_pattern(r"#!.*\bnode\b")
_COMMENT_LINE = ("#", "//", "/*", "*")


def in_prose(path: str, text: str, code: list[str], runtime: Runtime) -> Iterator[ManualStep]:
    """The first place of each cause. `code` is the skill's, which may define a name of its own."""
    words = {
        word: advice
        for word, advice in (_former_code(runtime) | _FORMER_FILES).items()
        if has_word(text, word) and not any(re.search(rf"\b(function|def|const) {word}\b", it) for it in code)
    }
    for pattern, message in (_naming(words) | _former_calls(runtime)).items():
        if found := re.search(pattern, text):
            yield ManualStep(path, text.count("\n", 0, found.start()), message)


def in_other_files(
    snapshot: Snapshot, top: str, skills: list[Skill], runtime: Runtime
) -> Iterator[ManualStep]:
    """The first place of each cause, outside comments."""
    everywhere = _naming(_FORMER_FILES) | _former_entries(snapshot, skills)
    in_unparsed_code = everywhere | _naming(_former_code(runtime)) | _former_calls(runtime)
    for path in project_files(snapshot, top):
        name, is_code = os.path.basename(path), path.endswith(contract.CODE_SUFFIXES)
        is_read = is_code or "." not in name or _SETTINGS.search(name) or _UNPARSED_CODE.search(name)
        text = (snapshot.text(path) if is_read and not snapshot.is_link(path) else None) or ""
        if not is_code and (_UNPARSED_CODE.search(name) or _NODE_SCRIPT.match(text)):
            yield from _outside_comments(snapshot, path, text, in_unparsed_code)
        elif is_code or _SETTINGS.search(name):
            yield from _outside_comments(snapshot, path, text, everywhere)


def _outside_comments(
    snapshot: Snapshot, path: str, text: str, messages: Mapping[str, str]
) -> Iterator[ManualStep]:
    is_code = path.endswith(contract.CODE_SUFFIXES)
    for pattern, message in messages.items():
        places = [snapshot.lines(path).position(found.start()) for found in re.finditer(pattern, text)]
        comments = language_of(path).loader.commentary(text).comments if is_code and places else []
        for line, column in places:
            is_comment = not is_code and snapshot.lines(path).line(line).lstrip().startswith(_COMMENT_LINE)
            if not is_comment and not any(span.holds(line, column) for span in comments):
                yield ManualStep(path, line, message)
                break


def _naming(words: Mapping[str, str]) -> dict[str, str]:
    """A pattern for each whole word, with its message. One that starts with the word is far quicker."""
    return {
        rf"{re.escape(word)}(?<![\w-].{{{len(word)}}})(?![\w-])": f"This file still names `{word}`.{advice}"
        for word, advice in words.items()
    }


def _former_code(runtime: Runtime) -> dict[str, str]:
    profile = runtime.profiles[0]
    classes = {it.agent_class for it in ANY.profiles} - {profile.agent_class}
    return {
        **{name: replacement(runtime, name) for name in (*profile.replacements, *profile.rewrites)},
        **dict.fromkeys(classes, f" Use `{profile.agent_class}`."),
        **dict.fromkeys(
            set(AGENT_FIELDS) & runtime.lacks("args"), f" Skills now get `{profile.agent_field}`."
        ),
    }


def _former_calls(runtime: Runtime) -> dict[str, str]:
    profile = runtime.profiles[0]
    return {
        rf"""\b(mode|tier)`?:\s*`?['"]({"|".join(MODEL_TIERS)})['"]""": (
            f"This file still chooses a model in the former way. The option is now `{profile.tier_option}`."
        ),
        r"executePrompt\([^;]{0,200}?\bskillName\b": (
            f"This file still calls a skill in the former way. Use `{profile.skill_call}(name, text)`."
        ),
    }


def _former_entries(snapshot: Snapshot, skills: list[Skill]) -> dict[str, str]:
    """The places beside their descriptors at which entries no longer lie."""
    names = [
        re.escape(f"/{skill.name}/{stem}{suffix}")
        for skill in skills
        for suffix in (".mjs", ".js")
        for stem in ("index", skill.name)
        if snapshot.is_file(skill.path(f"src/index{suffix}")) and not snapshot.kind(skill.path(stem + suffix))
    ]
    message = "This file names a skill's entry beside its descriptor. The entry is now in `src/`."
    return {rf"({'|'.join(names)})\b": message} if names else {}
