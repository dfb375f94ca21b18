"""Lists what is wrong for the new version in the files as they now are, whatever was rewritten before."""

from collections.abc import Callable, Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.base import paths
from cskill.base.diagnostics import Diagnostic, Related
from cskill.check.checker import Checker
from cskill.check.suppression import is_suppressed
from cskill.contract.runtime import AGENT_FIELDS, ANY, Runtime
from cskill.languages.javascript.leftovers import leftovers
from cskill.languages.known import DEFAULT_LANGUAGE
from cskill.languages.loading import Use
from cskill.migration.in_text import in_other_files, in_prose
from cskill.migration.steps import ManualStep, replacement
from cskill.rules.running.unavailable_field import missing_field
from cskill.rules.running.unavailable_option import ignored_option
from cskill.settings.project import line_of_key
from cskill.skills.discovery import outermost_root, owner_of, usual_start
from cskill.skills.examples import read_examples
from cskill.skills.model import Skill
from cskill.skills.registry import names_of


def manual_steps(
    checker: Checker, skills: list[Skill], runtime: Runtime, why_unfixed: Callable[[Diagnostic], str]
) -> list[ManualStep]:
    snapshot, diagnostics = checker.snapshot, checker.check(skills)
    faults = {it.cause or it.message: it.message for it in diagnostics if not it.is_echo}
    steps = [
        ManualStep(
            it.path,
            it.span.line,
            f"{it.message} {why_unfixed(it)}".rstrip(),
            faults.get(it.cause, "") if it.is_echo else "",
        )
        for it in diagnostics
    ]
    reported = {(snapshot.real(it.path), it.span[:2]) for it in diagnostics}
    by_project: dict[str, list[Skill]] = {}
    for skill in skills:
        by_project.setdefault(outermost_root(snapshot, skill), []).append(skill)
        context = checker.context(skill)
        # A check has no reason to report these, but someone who changes versions must know.
        for search in (_skipped_code, _skills_above, _pinned_runtimes, _in_texts):
            steps += search(context, runtime)
    chosen = {snapshot.real(skill.folder) for skill in skills}
    for top, own in by_project.items():
        for step in (
            *_in_other_code(checker, own, runtime, reported),
            *in_other_files(snapshot, top, own, runtime),
        ):
            if not (owner := owner_of(snapshot, step.path)) or snapshot.real(owner.folder) in chosen:
                steps.append(step)
    return steps


def _skipped_code(context: Context, runtime: Runtime) -> Iterator[ManualStep]:
    gone, field = context.arguments_runtime.lacks("agent"), runtime.profiles[0].agent_field
    is_for_both = any((use.owner, use.name) == ("args", field) for use in context.uses)
    for use in (it for it in context.uses if it.has_alternative):
        lead = f"`{use.name}` is gone, so the code that needs it is now always skipped."
        if use.owner == "agent" and use.name in gone:
            yield ManualStep(use.path, use.span.line, lead + replacement(runtime, use.name))
        elif use.owner == "args" and use.name in AGENT_FIELDS and gone and not is_for_both:
            yield ManualStep(use.path, use.span.line, f"{lead} Use `{field}`.")


def _skills_above(context: Context, runtime: Runtime) -> Iterator[ManualStep]:
    snapshot, skill = context.snapshot, context.skill
    for mention in context.mentions if runtime.certainly(lambda it: it.searches == "downward") else ():
        start, named = usual_start(snapshot, skill), context.other_skills.named(mention.name)
        if named and all(
            paths.is_within(start, usual_start(snapshot, it)) and not paths.is_within(it.folder, start)
            for it in named
        ):
            lead = f"The {runtime.name} runtime finds only the skills below its start folder."
            yield ManualStep(mention.path, mention.span.line, f"{lead} Start it above `{named[0].name}` too.")


def _pinned_runtimes(context: Context, runtime: Runtime) -> Iterator[ManualStep]:
    settings, examples = context.settings, read_examples(context.snapshot, context.skill)
    if settings.path and settings.runtime not in (None, runtime.name):
        yield ManualStep(
            settings.path, line_of_key(settings.text, "runtime"), f"Set `runtime` to `{runtime.name}`."
        )
    for example in examples.examples:
        if example.runtime not in (None, runtime.name, ANY.name):
            yield ManualStep(
                examples.path, example.span.line, f"Set this example's `runtime` to `{runtime.name}`."
            )


def _in_texts(context: Context, runtime: Runtime) -> Iterator[ManualStep]:
    """A model writes code from the specs, and plans by the descriptor."""
    snapshot, skill = context.snapshot, context.skill
    code = [snapshot.text(path) or "" for path in context.loaded_files if not paths.is_in_package(path)]
    texts = [skill.descriptor_path, *(spec.path for spec in context.specs)] if context.is_for_library else []
    for path in texts:
        yield from in_prose(path, snapshot.text(path) or "", code, runtime)


def _in_other_code(
    checker: Checker, skills: list[Skill], runtime: Runtime, reported: set[tuple[str, tuple[int, int]]]
) -> Iterator[ManualStep]:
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
    for use in (use for context in contexts for use in context.uses) if titles else ():
        if (use.owner, use.name) in (("record", "name"), ("result", "skill")):
            yield ManualStep(
                use.path, use.span.line, "A skill's long name now comes from its folder, not its title."
            )
    host_fields = contexts[0].settings.host_fields
    for found in leftovers(contexts[0].code, runtime, actions, titles):
        if (found.path, found.span[:2]) in reported:
            continue
        if isinstance(found, Related):
            yield ManualStep(found.path, found.span.line, found.message)
        elif (found.path, found.span[:2]) not in judged and found.name not in host_fields:
            rule, message = _verdict(found, runtime)
            if message and not is_suppressed(snapshot, rule, found.path, found.span.line):
                yield ManualStep(found.path, found.span.line, message)


def _verdict(use: Use, runtime: Runtime) -> tuple[str, str | None]:
    """The rule that would report it in a skill, and its words."""
    if use.owner == "agent":
        message = (
            f"The agent has no `{use.name}` in the {runtime.name} runtime.{replacement(runtime, use.name)}"
        )
        return "unavailable-method", message
    if use.owner in ("agent-option", "llm-option"):
        return "unavailable-option", ignored_option(use, runtime)
    if use.owner == "args":
        advice = f" Use `{runtime.profiles[0].agent_field}`." if use.name in AGENT_FIELDS else ""
        lead = f"If this is read from `args`: the {runtime.name} runtime passes no `{use.name}`."
        return "unavailable-field", lead + advice
    return "unavailable-field", missing_field(use, runtime)
