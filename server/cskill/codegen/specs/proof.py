"""A proof generates code from the specs, and runs the examples on it. No model may learn what they expect.

So the prompt holds the text of no file but the specs, a failure is passed on without its values, and the code
may not reach the answers as it runs: it loads no module of the project that the original does not, and finds
`examples.toml` empty. It can still read other files, as any example can.
"""

import os
from collections.abc import Collection, Mapping

from cskill.base import paths
from cskill.base.text import count, plain_text
from cskill.check.checker import Checker
from cskill.codegen.code.plan import Step
from cskill.codegen.code.prompt import Brief
from cskill.codegen.code.surroundings import SurroundingsReader
from cskill.codegen.languages import is_data, style_of_file
from cskill.codegen.privacy import Disclosure
from cskill.codegen.request import GenerateRequest
from cskill.codegen.verification import CandidateFault, Code, Verifier
from cskill.languages.known import arguments_runtime, language_of
from cskill.llm.model import Model
from cskill.settings.user import UserSettings
from cskill.skills.examples import read_examples
from cskill.skills.library import choose_runtime
from cskill.skills.model import Skill
from cskill.testing.coverage import coverage_of
from cskill.testing.results import ExampleResult, SkillResults


def files_used(checker: Checker, skill: Skill, plan: list[Step], report: SkillResults) -> set[str]:
    """The real paths of the modules that the present code may load, or did load in its examples."""
    context, snapshot = checker.context(skill), checker.snapshot
    used = {*context.loaded_files, *_modules_run(report)}
    for step in plan:
        used.add(path := snapshot.real(step.module.path))
        if not is_data(path):
            used.update(language_of(path).loader.possibly_loaded(context.code, [path]))
    return used


class ProofVerifier(Verifier):
    def __init__(
        self,
        request: GenerateRequest,
        plan: list[Step],
        user: UserSettings,
        model: Model,
        specs: Mapping[str, str],
        usable: Collection[str],
    ) -> None:
        """The code may load only the `usable` files: any other could be a copy of the original."""
        super().__init__(request, plan, user, model, specs)
        self._usable = usable
        self.details: list[str] = []
        """How the examples failed, for the user alone."""

    def brief(self, checker: Checker, request: GenerateRequest, step: Step) -> Brief:
        snapshot, skill, spec = checker.snapshot, request.skill, plain_text(step.spec)
        runtime = choose_runtime(snapshot, skill, request.runtime).runtime
        reader = SurroundingsReader(checker, skill, Disclosure(snapshot, skill))
        return Brief(
            target=step.target,
            spec=spec,
            earlier_spec=None,
            existing_code=None,
            descriptor=None,
            examples=(),
            surroundings=reader.names_only(step, spec, self._usable),
            wanted_exports=step.wanted_exports,
            runtime=arguments_runtime(language_of(step.target), runtime),
            style=style_of_file(snapshot, step.module.path),
        )

    async def run_examples(self, code: Code) -> list[CandidateFault]:
        examples = await self.inspect(code, lambda checker: read_examples(checker.snapshot, self._skill).path)
        faults = await super().run_examples({**code, os.path.basename(examples): ""})
        assert self.report is not None
        loaded = await self.inspect(code, lambda checker: checker.context(self._skill).loaded_files)
        used = (it for it in (*loaded, *_modules_run(self.report)) if not paths.is_in_package(it))
        if other := next((it for it in used if it not in self._usable), None):
            name = paths.relative(other, os.path.realpath(self._skill.folder))
            message = f"The code from the spec loads {name}, which the original does not use."
            self.details = []
            return [CandidateFault(message, self._importers_first())]
        self.details = [fault.message for fault in faults]
        # What a model that repairs a spec is told, it can pass on in the spec.
        places = dict.fromkeys(filter(None, map(self._thrown_at, self.report.failures)))
        told = f"The code from the spec failed {len(self.report.failures)} of "
        told += f"{count(len(self.report.results), 'example')}."
        told += f" It threw at {', '.join(places)}." if places else ""
        return [fault._replace(message=told) for fault in faults]

    def _thrown_at(self, result: ExampleResult) -> str | None:
        frames = result.outcome.error.frames if result.outcome.error else ()
        places = (f"{target}:{it.line + 1}" for it in frames if (target := self._target_at(it.path)))
        return next(places, None)


def _modules_run(report: SkillResults) -> list[str]:
    return [file.path for file in coverage_of([report], ()) if file.covered]
