"""What the model is told. The file's own spec comes last, where even a small model attends to it."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cskill.generation.languages import JSON, PYTHON, language_of
from cskill.generation.plan import mentions
from cskill.models.model import Message
from cskill.patches import text_diff
from cskill.skill import contract
from cskill.skill.contract import Member, Runtime
from cskill.skill.examples import Example

_SYSTEM = (
    "You write one source file from its specification. "
    "Reply with the whole file in one fenced code block, and nothing else."
)
_SKILL_CALLS = {"recursive": "executePrompt", "main": "executeSkill"}
_MAX_EXAMPLES = 12
_MAX_FAILURES = 8
_MAX_QUOTED = 2000
"""Characters of one example or one failure."""


class Interface(NamedTuple):
    """What a module that the file may import really offers."""

    target: str
    is_commonjs: bool
    exports: dict[str, str]
    """Each name, with its declaration and what its spec says of it."""
    source: str | None
    """Given where the declarations alone would leave the model guessing."""


class Brief(NamedTuple):
    target: str
    spec: str
    earlier_spec: str | None
    existing_code: str | None
    descriptor: str
    examples: Sequence[Example]
    interfaces: Sequence[Interface]
    wanted_exports: Sequence[str]
    """The names that other specs say they take from this file."""
    runtime: Runtime
    is_commonjs: bool

    @property
    def is_entry(self) -> bool:
        return self.target in contract.ENTRIES

    @property
    def is_python(self) -> bool:
        return language_of(self.target) is PYTHON


class Rejection(NamedTuple):
    code: str | None
    """None where there is none, or it is better not shown."""
    failures: list[str]
    is_certain: bool = True
    """Whether the fault is known to be in this file."""


def build_prompt(brief: Brief, rejection: Rejection | None = None) -> list[Message]:
    """What is the same for many files comes first, so that an endpoint can cache it."""
    rules = [_SYSTEM, _platform(brief), *([_entry_contract(brief)] if brief.is_entry else [])]
    sections = list(_sections(brief))
    if rejection:
        sections.append(_repair(brief, rejection))
    sections += [
        f"The specification of {brief.target}:\n{_fenced(brief.spec, 'markdown')}",
        _instruction(brief),
    ]
    return [
        Message("system", "\n\n".join(rules)),
        *_demonstration(brief),
        Message("user", "\n\n".join(sections)),
    ]


def _platform(brief: Brief) -> str:
    if language_of(brief.target) is JSON:
        return "The file is strict JSON."
    if brief.is_python:
        form, platform = "Python", "the standard library"
    else:
        form = "a CommonJS module" if brief.is_commonjs else "an ES module"
        platform = "Node's built-in modules"
    return f"The file is {form}. It uses only {platform}, and what the specification names."


def _demonstration(brief: Brief) -> list[Message]:
    """One tiny exchange. Without it, small models echo the rules; were it an `action`, they would copy it."""
    language = language_of(brief.target)
    if language is JSON:
        return []
    head = _head(brief, "area")
    body = ":\n    return width * height" if brief.is_python else " {\n  return width * height;\n}"
    spec = _fenced("`area` multiplies `width` by `height`.", "markdown")
    return [
        Message("user", f"A specification, for practice:\n{spec}\n\n{_demand([head])}"),
        Message("assistant", _fenced(f"{head}(width, height){body}", language.tags[0])),
    ]


def _sections(brief: Brief) -> Iterator[str]:
    yield f"This describes a skill that an agent can call:\n{_fenced(brief.descriptor, 'markdown')}"
    if brief.examples:
        examples = (_example(example) for example in brief.examples[:_MAX_EXAMPLES])
        yield "\n".join(["The whole skill must behave like this:", *examples])
    for interface in brief.interfaces:
        yield _interface(brief, interface)
    if brief.existing_code is not None:
        code = _fenced(brief.existing_code, language_of(brief.target).tags[0])
        yield f"The file as it is now. Keep what still fits the specification:\n{code}"
    if brief.earlier_spec is not None and brief.earlier_spec != brief.spec:
        diff = text_diff(brief.earlier_spec, brief.spec, "spec").split("\n", 2)[2]
        yield f"What has changed in the specification since then:\n{_fenced(diff, 'diff')}"


def _entry_contract(brief: Brief) -> str:
    kind = "a mapping with the keys" if brief.is_python else "an object with the fields"
    fields = contract.available(contract.ARGUMENTS, brief.runtime)
    lines = [f"The runtime calls `{contract.ACTION}(args)`, which may be async. `args` is {kind}:"]
    lines += [f"- {field.name} ({field.signature}): {field.doc}{_caveat(field, brief)}" for field in fields]
    lines.append(f"`{contract.ACTION}` must return a value that JSON can hold. To fail, it throws.")
    lines.append("Only if the specification needs a model or another skill, await one of these:")
    lines += [f"- llmAgent.{_call(member)}" for member in contract.LLM_MEMBERS if member.name != "cancel"]
    for generation in contract.generations(brief.runtime):
        members = contract.available(contract.AGENT_MEMBERS, generation)
        runs_one = next(member for member in members if member.name == _SKILL_CALLS[generation])
        lines.append(f"- {contract.AGENT_FIELDS[generation]}.{_call(runs_one)}")
    if brief.is_python:
        lines.append("Their options are a dict. In a plain `def` they need no `await`.")
    return "\n".join(lines)


def _caveat(field: Member, brief: Brief) -> str:
    is_uncertain = brief.runtime == "any" and field.generations != contract.BOTH and not brief.is_python
    return " May be absent." if is_uncertain else ""


def _call(member: Member) -> str:
    return f"{member.name}{member.signature}: {member.doc}"


def _example(example: Example) -> str:
    given = f"promptText {_json(example.prompt)}"
    if example.context:
        given += f", context {_json(example.context)}"
    if example.replies:
        given += f", when the model replies {', then '.join(map(_json, example.replies))},"
    verbs = {"contains": "returns text containing", "matches": "returns text matching", "error": "throws"}
    outcomes = [
        "throws" if key == "error" and value is True else f"{verbs.get(key, 'returns')} {_json(value)}"
        for key, value in example.expected.items()
    ]
    return _shortened(f"- {given} {' and '.join(outcomes)}")


def _interface(brief: Brief, interface: Interface) -> str:
    use = _import_statement(brief, interface) or _path_to(brief, interface)
    lines = [f"Another file exists already. Do not write its code again, but use it: `{use}`"]
    lines += [f"- {description}" for description in interface.exports.values()]
    if interface.source is not None:
        lines.append(_fenced(interface.source, language_of(interface.target).tags[0]))
    return "\n".join(lines)


def _path_to(brief: Brief, interface: Interface) -> str:
    path = posixpath.relpath(interface.target, posixpath.dirname(brief.target))
    return path if path.startswith("../") else f"./{path}"


def _import_statement(brief: Brief, interface: Interface) -> str | None:
    """None where the one file cannot import the other."""
    specifier = _path_to(brief, interface)
    names = [name for name in interface.exports if name != "default"]
    listed, language = ", ".join(names), language_of(interface.target)
    if brief.is_python and language is PYTHON:
        module = "." + specifier.removeprefix("./").removesuffix(".py").replace("../", ".").replace("/", ".")
        return f"from {module} import {listed or '*'}"
    if brief.is_python or language is PYTHON:
        return None
    if brief.is_commonjs:
        return f"const {f'{{ {listed} }}' if names else 'data'} = require('{specifier}');"
    if language is JSON:
        return f"import data from '{specifier}' with {{ type: 'json' }};"
    default = ["main"] if "default" in interface.exports and not (names and interface.is_commonjs) else []
    named = [f"{{ {listed} }}"] if names or not default else []
    return f"import {', '.join(default + named)} from '{specifier}';"


def _repair(brief: Brief, rejection: Rejection) -> str:
    doubt = "The skill failed with an earlier attempt. Change this file only if the fault lies in it."
    lines = ["An earlier attempt was wrong. Do not repeat it." if rejection.is_certain else doubt]
    if rejection.code is not None:
        lines.append(_fenced(rejection.code, language_of(brief.target).tags[0]))
    lines += [f"- {_shortened(failure)}" for failure in rejection.failures[:_MAX_FAILURES]]
    return "\n".join(lines)


def _instruction(brief: Brief) -> str:
    """Names the lines that small models get wrong. An outline does worse: they copy its gaps."""
    if language_of(brief.target) is JSON or brief.existing_code is not None:
        return _demand([])
    # A name with a capital is a class or a constant.
    heads = [_head(brief, name) if name[0].islower() else name for name in brief.wanted_exports]
    demand = _demand([_action_head(brief)] if brief.is_entry else heads)
    imports = "\n".join(filter(None, (_import_statement(brief, found) for found in brief.interfaces)))
    if not imports:
        return demand
    block = _fenced(imports, language_of(brief.target).tags[0])
    return f"The file's imports:\n{block}\n\n{demand} Put the imports first."


def _demand(parts: list[str]) -> str:
    listed = " and ".join(f"`{part}`" for part in parts)
    return "Write the whole file." + (f" It contains {listed}." if parts else "")


def _action_head(brief: Brief) -> str:
    if brief.is_python:
        return f"{_head(brief, contract.ACTION)}(args)"
    prompt, *others = (field.name for field in contract.available(contract.ARGUMENTS, brief.runtime))
    fields = [prompt, *(field for field in others if _is_asked_for(field, brief.spec))]
    calls_an_agent = any(field.endswith("Agent") for field in fields)
    return f"{_head(brief, contract.ACTION, is_async=calls_an_agent)}({{ {', '.join(fields)} }})"


def _is_asked_for(field: str, spec: str) -> bool:
    """`user`, `model` and the like are everyday words too."""
    return f"`{field}" in spec if field.islower() else mentions(spec, field)


def _head(brief: Brief, name: str, *, is_async: bool = False) -> str:
    if brief.is_python:
        return f"def {name}"
    function = "async function" if is_async else "function"
    return f"exports.{name} = {function}" if brief.is_commonjs else f"export {function} {name}"


def _fenced(text: str, tag: str) -> str:
    """The fence is longer than any in the text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
    return f"{fence}{tag}\n{text.rstrip()}\n{fence}"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_QUOTED else text[:_MAX_QUOTED] + "… (shortened)"
