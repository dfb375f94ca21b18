"""Will its commands work? Each file that the text names, each script that it runs, and each command."""

import os
import re
from collections.abc import Iterator
from functools import cached_property

from cskill.agent_skills.direct_runs import direct_run_fault
from cskill.agent_skills.imported_names import missing_names
from cskill.agent_skills.manual import Manual, Reference
from cskill.agent_skills.matching import Fit, fit
from cskill.agent_skills.repeats import Occurrence, said_once
from cskill.agent_skills.resources import Resources
from cskill.agent_skills.rewriting import rewritten_text
from cskill.agent_skills.scripts import javascript_faults, language_of_script, shell_faults, signature_of
from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix, Related
from cskill.base.lazy_pattern import lazy_pattern
from cskill.languages.interface import SkillCode
from cskill.languages.loading import Fault
from cskill.skills.discovery import at_real_path

_SHOWN_AS_WRONG = lazy_pattern(
    r"(?i)❌|✗|\b(?:wrong|bad|incorrect|don't|do not|never|fails?|invalid)\b(?: run| use)?\W*$"
    r"|^\W*(?:wrong|bad|incorrect)\b"
)
_LEADS_TO_WRONG = lazy_pattern(
    r"(?i)[\s#*_>-]*(?:❌|✗|(?:wrong|bad|incorrect)\b(?!.*\b(?:run|use)\b)"
    r"|(?:don't|do not|never)(?: do| run| use)?(?: this)?\W*$)"
)
_SCRIPT_RULES = (
    "syntax-error",
    "module-format",
    "unresolved-import",
    "missing-export",
    "undefined-name",
    "throws-on-load",
)


class Commands:
    def __init__(self, code: SkillCode, *, every_page: bool = False) -> None:
        self._code = code
        self._snapshot = code.snapshot
        self.manual = Manual(code.snapshot, code.skill, code.limits.file_size, every_page=every_page)

    def fit_of(self, reference: Reference) -> Fit | None:
        """None unless it runs a bundled script whose parser could be read."""
        signature = (
            signature_of(self._code, reference.target.path) if self._runs_own_script(reference) else None
        )
        if signature is None or reference.launch is None:
            return None
        return fit(signature, reference.launch.arguments, is_whole=reference.is_whole)

    def launches(self) -> list[Reference]:
        """Where the text tells the agent to run a bundled script, or one that should have been bundled."""
        resources = Resources(self._snapshot, self._code.skill, self.manual)

        def is_missing(reference: Reference) -> bool:
            found = resources.fault(reference)
            return found is not None and found.fault.severity != "hint"

        return [
            it
            for it in self.manual.references
            if it.launch and it.passage.role in ("", "loading") and not self._is_shown_as_wrong(it)
            if self._runs_own_script(it) or is_missing(it)
        ]

    def faults(self) -> Iterator[Fault]:
        yield from (it for it in self.manual.faults if it.rule == "limit-exceeded")
        references = [it for it in self.manual.references if not self._is_shown_as_wrong(it)]
        yield from said_once(self._faults_of_text(references))
        yield from self._faults_of_scripts(references)

    def _faults_of_text(self, references: list[Reference]) -> Iterator[Occurrence]:
        skill = self._code.skill
        resources = Resources(self._snapshot, skill, self.manual)
        for reference in references:
            yield from filter(None, [resources.fault(reference)])
            if self._runs_own_script(reference):
                yield from filter(None, [direct_run_fault(self._snapshot, self.manual, reference)])
                yield from (Occurrence(it, it.message) for it in self._objections(reference))
            elif reference.imported and reference.target.is_there:
                yield from missing_names(self._code, reference)
        if self.manual.is_for_claude and not any(
            it.path == skill.descriptor_path for it in self.manual.faults
        ):
            yield from rewritten_text(
                self.manual, self._snapshot.lines(skill.descriptor_path), skill.descriptor_path
            )

    def _faults_of_scripts(self, references: list[Reference]) -> Iterator[Fault]:
        launches: dict[tuple[str, str, bool], Reference] = {}
        for it in references:
            if it.launch and self._runs_own_script(it):
                launches.setdefault((it.target.path, it.launch.runner, it.launch.is_module), it)
        for it in references:
            if (it.imported and it.target.is_there) or self._names_own_script(it):
                launches.setdefault((it.target.path, "", False), it)
        seen: set[object] = set()
        started = {path for path, runner, _ in launches if runner}
        for (path, runner, _), reference in launches.items():
            # With no runner, the text may only be naming a script that it runs properly elsewhere.
            for fault in self._script_faults(reference) if runner or path not in started else ():
                # Where an imported module looks for others is up to the code around it.
                is_its_own = fault.rule == "undefined-name" and path.endswith(".py")
                if not reference.launch and fault.rule != "syntax-error" and not is_its_own:
                    continue
                is_hint = fault.rule == "undeclared-dependency"
                if (key := fault.subject if is_hint else (fault.path, fault.span, fault.rule)) not in seen:
                    seen.add(key)
                    use = "run" if reference.launch else "imported" if reference.imported else "named"
                    where = Related(reference.page, reference.span, f"the script is {use} here")
                    # The skill loads all the same, so none of this is an error.
                    yield fault._replace(
                        severity="warning" if fault.rule in _SCRIPT_RULES else fault.severity, chain=(where,)
                    )

    def _runs_own_script(self, reference: Reference) -> bool:
        target = reference.target
        is_ours = target.start or not reference.is_elsewhere or "scripts/" in target.relative
        return (
            bool(reference.launch)
            and bool(is_ours)
            and self.manual.bundle.installs(target.path)
            and self._snapshot.is_file(target.path)
        )

    def _names_own_script(self, reference: Reference) -> bool:
        """Many skills only list their scripts, and leave the command to the agent."""
        target, skill = reference.target, self._code.skill
        is_script = target.path.endswith(".py") and paths.is_within(target.path, skill.path("scripts"))
        return is_script and reference.page == skill.descriptor_path and self._snapshot.is_file(target.path)

    def _is_shown_as_wrong(self, reference: Reference) -> bool:
        if reference.passage.role or reference.passage.form == "link":
            return False
        lines, (line, column, *_) = self._snapshot.lines(reference.page), reference.span
        if reference.passage.form in ("code", "bare"):
            return bool(_SHOWN_AS_WRONG.search(lines.line(line)[: reference.passage.column][-200:]))
        remarks = [lines.line(line - 1).strip(), lines.line(line)[column:].partition(" #")[2]]
        remarks = [remarks[0] if remarks[0].startswith("#") else "", remarks[1]]
        above = (lines.line(at) for at in (reference.passage.line - 2, reference.passage.line - 3) if at >= 0)
        lead = next(filter(str.strip, above), "")
        return any(_SHOWN_AS_WRONG.search(it[:200]) for it in remarks) or bool(
            _LEADS_TO_WRONG.match(lead[:200])
        )

    def _objections(self, reference: Reference) -> Iterator[Fault]:
        found, path = self.fit_of(reference), reference.target.path
        for message, span, correction in found.objections if found else ():
            assert found is not None
            is_plain = span and correction and re.fullmatch(r"[\w.-]+", correction)
            edits = (Edit(reference.page, span, correction),) if span and correction and is_plain else ()
            yield Fault(
                "invalid-command",
                f"`{os.path.basename(path)}` {message}",
                reference.page,
                span or reference.span,
                (Related(path, found.signature.span, "its arguments are declared here"),),
                fixes=(Fix(f"Change to `{correction}`", False, edits),) if edits else (),
            )

    def _script_faults(self, reference: Reference) -> Iterator[Fault]:
        code, path, launch = self._code, reference.target.path, reference.launch
        runner = launch.runner if launch else ""
        language = language_of_script(self._snapshot, path)
        if language == "python":
            from cskill.agent_skills.python_scripts import PythonScript

            is_package = os.path.basename(path) == "__main__.py" and not reference.written.endswith(
                "__main__"
            )
            levels = reference.written.count(".") + is_package if launch and launch.is_module else 0
            root = list(paths.ancestors(os.path.dirname(path)))[levels]
            yield from PythonScript(
                code, path, root, runner, self._is_mentioned, is_run=bool(launch)
            ).faults()
        elif language == "javascript" and runner in ("", "node"):
            yield from javascript_faults(code, path, self._is_mentioned)
        elif language == "shell" and runner != "zsh":
            yield from shell_faults(code, path)

    def _is_mentioned(self, name: str) -> bool:
        return name.lower().replace("_", "-") in self._words

    @cached_property
    def _words(self) -> str:
        skill = self._code.skill
        notes = [
            skill.path(file)
            for file in self.manual.bundle.files
            if re.search(r"(?i)readme|requirements|install|setup|package\.json", file)
        ]
        texts = (self._snapshot.text(page) or "" for page in (*self.manual.pages, *notes))
        return "\n".join(texts).lower().replace("_", "-")


def command_faults(code: SkillCode) -> list[Fault]:
    """A skill that is linked into several agents' folders is read once, where it really lies."""
    real = at_real_path(code.snapshot, code.skill)
    key = "commands", real, code.limits
    return code.snapshot.memo(key, lambda: list(Commands(code._replace(skill=real)).faults()))
