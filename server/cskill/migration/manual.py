"""Lists what is wrong for the new version in the files as they now are, whatever was rewritten before."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.base.diagnostics import Diagnostic, Related
from cskill.check.checker import Checker
from cskill.check.suppression import is_suppressed
from cskill.contract.members import MODEL_TIERS
from cskill.contract.runtime import AGENT_FIELDS, ANY, Runtime
from cskill.files.snapshot import Snapshot
from cskill.languages.javascript.fixes.left_over import left_over
from cskill.languages.known import DEFAULT_LANGUAGE, language_of
from cskill.languages.loading import Use
from cskill.rules.running.unavailable_field import missing_field
from cskill.rules.running.unavailable_option import ignored_option
from cskill.settings.project import line_of_key, project_settings
from cskill.skills.discovery import outermost_root, owner_of
from cskill.skills.examples import read_examples
from cskill.skills.model import Skill
from cskill.skills.project_files import project_files
from cskill.skills.registry import names_of

_FORMER_NAMES = {
    contract.FORMER_SKILLS_FOLDER: f"The folder is now `{contract.SKILLS_FOLDER}`.",
    **dict.fromkeys(contract.FORMER_DESCRIPTORS, "The runtime no longer reads that descriptor."),
}
_SETTINGS_AND_SCRIPTS = re.compile(r"\.(json|toml|ya?ml|sh|ps1|cmd|bat|[cm]?tsx?|jsx)$|^(Docker|Make)file")
_COMMENT_LINE = ("#", "//", "/*", "*")
_DROPPED = "Its fix was not made, as it would have harmed another skill or a file."


class ManualStep(NamedTuple):
    path: str
    line: int
    """From 0."""
    message: str
    echoes: str = ""
    """For an import that only leads to a fault: that fault's message."""

    @property
    def cause(self) -> str:
        return self.echoes or self.message


def by_cause(steps: Iterable[ManualStep]) -> list[list[ManualStep]]:
    """In the order of their first places. A fault comes before the imports that lead to it."""
    groups: dict[str, list[ManualStep]] = {}
    for step in sorted(set(steps), key=lambda it: (bool(it.echoes), it)):
        groups.setdefault(step.cause, []).append(step)
    return list(groups.values())


def manual_steps(
    checker: Checker, skills: list[Skill], runtime: Runtime, was_tried: Callable[[Diagnostic], bool]
) -> list[ManualStep]:
    snapshot, diagnostics = checker.snapshot, checker.check(skills)
    faults = {it.cause or it.message: it.message for it in diagnostics if not it.is_echo}
    steps = [
        ManualStep(
            it.path,
            it.span.line,
            f"{it.message} {_DROPPED}" if it.fixes and was_tried(it) else it.message,
            faults.get(it.cause, "") if it.is_echo else "",
        )
        for it in diagnostics
    ]
    reported = {(snapshot.real(it.path), it.span.line) for it in diagnostics}
    by_project: dict[str, list[Skill]] = {}
    for skill in skills:
        by_project.setdefault(outermost_root(snapshot, skill), []).append(skill)
        steps += _in_skill(checker, skill, runtime)
    chosen = {snapshot.real(skill.folder) for skill in skills}
    for top, own in by_project.items():
        for step in (*_in_other_code(checker, own, runtime), *_former_names(snapshot, top)):
            path, owner = snapshot.real(step.path), owner_of(snapshot, step.path)
            if (path, step.line) not in reported and (not owner or snapshot.real(owner.folder) in chosen):
                steps.append(step)
    return steps


def _in_skill(checker: Checker, skill: Skill, runtime: Runtime) -> Iterator[ManualStep]:
    """What a check has no reason to report, but someone who changes versions must know."""
    context, snapshot = checker.context(skill), checker.snapshot
    gone = context.arguments_runtime.lacks("agent")
    for use in context.uses:
        if use.has_alternative and use.owner == "agent" and use.name in gone:
            message = f"`{use.name}` is gone, so what this test or fallback guards no longer happens."
            yield ManualStep(use.path, use.span.line, f"{message}{_advice(runtime, use.name)}")
    settings, examples = project_settings(snapshot, skill.folder), read_examples(snapshot, skill)
    if settings.path and settings.runtime not in (None, runtime.name):
        yield ManualStep(
            settings.path, line_of_key(settings.text, "runtime"), f"Set `runtime` to `{runtime.name}`."
        )
    for example in examples.examples:
        if example.runtime not in (None, runtime.name, ANY.name):
            yield ManualStep(
                examples.path, example.span.line, f"Set this example's `runtime` to `{runtime.name}`."
            )
    # A model writes code from the specs, and plans by the descriptor.
    code = [snapshot.text(path) or "" for path in context.loaded_files if not paths.is_in_package(path)]
    texts = [skill.descriptor_path, *(spec.path for spec in context.specs)] if context.is_for_library else []
    for path in texts:
        yield from _in_prose(path, snapshot.text(path) or "", code, runtime)


def _in_prose(path: str, text: str, code: list[str], runtime: Runtime) -> Iterator[ManualStep]:
    """The first place of each cause."""
    profile = runtime.profiles[0]
    words = {name: _advice(runtime, name) for name in (*profile.replacements, *profile.rewrites)}
    words |= {name: f" {advice}" for name, advice in _FORMER_NAMES.items()}
    for other in (it for it in ANY.profiles if it.name != profile.name):
        words[other.agent_class] = f" Use `{profile.agent_class}`, whose options differ."
        words[other.agent_field or other.agent_class] = f" Skills now get `{profile.agent_field}`."
    messages = {
        rf"(?<![\w-]){re.escape(word)}(?![\w-])": f"This text still speaks of `{word}`.{advice}"
        for word, advice in words.items()
        if word in text and not any(re.search(rf"\b(function|def|const) {word}\b", it) for it in code)
    }
    messages[rf"""\b(mode|tier)`?:\s*`?['"]({"|".join(MODEL_TIERS)})['"]"""] = (
        f"This text still chooses a model the former way. The option is now `{profile.tier_option}`."
    )
    messages[r"executePrompt\(.*\bskillName\b"] = (
        f"This text still calls a skill the former way. The call is now `{profile.skill_call}(name, text)`."
    )
    for pattern, message in messages.items():
        if found := re.search(pattern, text):
            yield ManualStep(path, text.count("\n", 0, found.start()), message)


def _in_other_code(checker: Checker, skills: list[Skill], runtime: Runtime) -> Iterator[ManualStep]:
    """The host, the tests, and the parts of skills to which the flow of `args` was not followed."""
    snapshot, contexts = checker.snapshot, [checker.context(skill) for skill in skills]
    judged = {(use.path, use.span[:2]) for context in contexts for use in context.uses}
    actions = [it.loading.facts for it in contexts if it.loading.facts and it.language is DEFAULT_LANGUAGE]
    in_use = {name for skill in skills for name in names_of(snapshot, skill, runtime)}
    titles = {
        name: contract.normalise_name(skill.name)
        for skill in skills
        for name in names_of(snapshot, skill, ANY) - in_use
    }
    host_fields = contexts[0].settings.host_fields
    for found in left_over(contexts[0].code, runtime, actions, titles):
        if isinstance(found, Related):
            yield ManualStep(found.path, found.span.line, found.message)
        elif (found.path, found.span[:2]) not in judged and found.name not in host_fields:
            rule, message = _verdict(found, runtime)
            if message and not is_suppressed(snapshot, rule, found.path, found.span.line):
                yield ManualStep(found.path, found.span.line, message)


def _verdict(use: Use, runtime: Runtime) -> tuple[str, str | None]:
    """The rule that would report it in a skill, and its words."""
    if use.owner == "agent":
        message = f"The agent has no `{use.name}` in the {runtime.name} runtime.{_advice(runtime, use.name)}"
        return "unavailable-method", message
    if use.owner in ("agent-option", "llm-option"):
        return "unavailable-option", ignored_option(use, runtime)
    if use.owner == "args":
        advice = f" Use `{runtime.profiles[0].agent_field}`." if use.name in AGENT_FIELDS else ""
        return "unavailable-field", f"The {runtime.name} runtime passes no `{use.name}`.{advice}"
    return "unavailable-field", missing_field(use, runtime)


def _former_names(snapshot: Snapshot, top: str) -> Iterator[ManualStep]:
    """The first place of each in code, settings and scripts, outside their comments."""
    pattern = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, _FORMER_NAMES))})(?![\w-])")
    for path in project_files(snapshot, top):
        name, is_code = os.path.basename(path), path.endswith(contract.CODE_SUFFIXES)
        is_read = is_code or (_SETTINGS_AND_SCRIPTS.search(name))
        text = (snapshot.text(path) if is_read and not snapshot.is_link(path) else None) or ""
        if not (places := list(pattern.finditer(text))):
            continue
        lines, comments = (
            snapshot.lines(path),
            language_of(path).loader.commentary(text).comments if is_code else [],
        )
        first: dict[str, int] = {}
        for found in places:
            line, column = lines.position(found.start())
            is_comment = not is_code and lines.line(line).lstrip().startswith(_COMMENT_LINE)
            if not is_comment and not any(span.holds(line, column) for span in comments):
                first.setdefault(found[0], line)
        for former, line in first.items():
            yield ManualStep(path, line, f"This file still names `{former}`. {_FORMER_NAMES[former]}")


def _advice(runtime: Runtime, method: str) -> str:
    replacement = runtime.profiles[0].replacements.get(method)
    return f" Use `{replacement}`." if replacement else ""
