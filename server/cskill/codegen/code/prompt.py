"""What the model is told. The file's own spec comes last, where even a small model attends to it."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cskill import contract
from cskill.base.patches import file_diff
from cskill.base.text import has_word
from cskill.codegen.code.surroundings import Helper, Surroundings
from cskill.codegen.languages import syntax_of
from cskill.contract.members import Member
from cskill.contract.runtime import Runtime
from cskill.languages.interface import Style
from cskill.languages.known import language_of
from cskill.llm.model import Message
from cskill.skills.descriptor import parse_descriptor
from cskill.skills.examples import Example, Turn
from cskill.skills.input_format.model import Field, InputFormat
from cskill.skills.input_format.reader import read_input_format
from cskill.skills.scripted_replies import FINAL_ANSWER, Choice, FailedReply, ScriptedReply

_SYSTEM = (
    "You write one source file from its specification. "
    "Reply with the whole file in one fenced code block, and nothing else."
)
_MAX_EXAMPLES = 12
_MAX_FAILURES = 8
_MAX_IMPORTED = 4
"""Of a module with more exports, only those that the spec names are suggested."""
_MAX_QUOTED = 2000
"""Characters of one example or one failure."""
_VERBS = {
    "result": "returns",
    "result_json": "returns",
    "contains": "returns text containing",
    "not_contains": "returns text without",
    "matches": "returns text matching",
    "sha256": "returns text with the SHA-256",
    "result_has": "returns JSON that includes",
    "error": "throws",
    "calls": "calls the skills",
    "asked": "sends the model",
    "host_calls": "calls the host's functions",
    "files_after": "leaves these files (false for none):",
}
_TEXT_TABLE = "an object of what it `contains`, what it lacks (`not_contains`) and what it `matches`"
_NOTATION = {
    "calls": "The list of skills (`calls`) has every call, in order. An entry is an object with "
    "the `skill`, the `prompt` that it must be given, and what it then returns or throws (`error`).",
    "asked": "What is sent to the model (`asked`) has one entry for each call, in order. An entry is the "
    f"whole text that the code passes, or {_TEXT_TABLE}.",
    "host_calls": "The host's functions (`host_calls`) come in the context. Every call is listed, in order, "
    "with the function's `name` and its `args`. An object among those may have further keys.",
    "files_after": f"A file is given as its whole text, as true if it only has to exist, or as "
    f"{_TEXT_TABLE}. `sha256` is the hash of its text.",
}
"""For the expectations whose values do not explain themselves."""


class Brief(NamedTuple):
    target: str
    spec: str
    earlier_spec: str | None
    existing_code: str | None
    descriptor: str | None
    examples: Sequence[Example]
    surroundings: Surroundings
    wanted_exports: Sequence[str]
    """The names that other specs say they take from this file."""
    runtime: Runtime
    style: Style | None
    """None for JSON."""
    omissions: Sequence[str] = ()
    """For the user: what the model is not told, and why."""

    @property
    def is_entry(self) -> bool:
        return self.target in contract.ENTRIES


class Rejection(NamedTuple):
    code: str | None
    """None where there is none, or it is better not shown."""
    failures: list[str]
    is_certain: bool = True
    """Whether the fault is known to be in this file."""


def build_prompt(brief: Brief, rejection: Rejection | None = None) -> list[Message]:
    """What is the same for many files comes first, so that an endpoint can cache it."""
    rules = [
        _SYSTEM,
        _platform(brief),
        *([_entry_contract(brief, brief.style)] if brief.is_entry and brief.style else []),
    ]
    sections = list(_sections(brief))
    if rejection:
        sections.append(_repair(brief, rejection))
    sections += [
        f"The specification of {brief.target}:\n{in_fence(brief.spec, 'markdown')}",
        _instruction(brief),
    ]
    return [
        Message("system", "\n\n".join(rules)),
        *_demonstration(brief),
        Message("user", "\n\n".join(sections)),
    ]


def _platform(brief: Brief) -> str:
    if brief.style is None:
        return "The file is strict JSON."
    packages = brief.surroundings.packages
    declared = f", the project's packages ({', '.join(packages)})" if packages else ""
    return (
        f"The file is {brief.style.form}. It uses only {brief.style.platform}{declared}, "
        "the files that are shown, and what the specification names."
    )


def _demonstration(brief: Brief) -> list[Message]:
    """One tiny exchange. Without it, small models echo the rules; were it an `action`, they would copy it."""
    if brief.style is None:
        return []
    # Small models drop the `export` of a head that begins otherwise than the one they practised.
    head, body = brief.style.function_head("area", is_async=brief.is_entry), brief.style.sample_body
    spec = in_fence("`area` multiplies `width` by `height`.", "markdown")
    return [
        Message("user", f"A specification, for practice:\n{spec}\n\n{_demand([head])}"),
        Message("assistant", in_fence(f"{head}(width, height){body}", syntax_of(brief.target).tags[0])),
    ]


def _sections(brief: Brief) -> Iterator[str]:
    around = brief.surroundings
    for guide in around.guides:
        yield f"The project's conventions, from {guide.name}:\n{in_fence(guide.text, 'markdown')}"
    yield from (_helper(brief, helper) for helper in around.helpers if not helper.is_needed)
    for use in around.uses:
        code = in_fence(use.text, syntax_of(use.name).tags[0])
        yield f"How another skill uses the shared files, from {use.name}. Its task is not yours:\n{code}"
    if brief.descriptor is not None:
        yield f"This describes a skill that an agent can call:\n{in_fence(brief.descriptor, 'markdown')}"
        yield from _prompt_fields(read_input_format(parse_descriptor(brief.descriptor)))
    if brief.examples:
        examples = brief.examples[:_MAX_EXAMPLES]
        keys = {key for example in examples for turn in example.turns for key in turn.expected}
        notation = (words for key, words in _NOTATION.items() if key in keys)
        yield "\n".join(["The whole skill must behave like this:", *map(_example, examples), *notation])
    yield from (_helper(brief, helper) for helper in around.helpers if helper.is_needed)
    if brief.existing_code is not None:
        code = in_fence(brief.existing_code, syntax_of(brief.target).tags[0])
        yield f"The file as it is now. Keep what still fits the specification:\n{code}"
    if brief.earlier_spec is not None and brief.earlier_spec != brief.spec:
        diff = file_diff(brief.earlier_spec.encode(), brief.spec.encode(), "spec").split("\n", 2)[2]
        yield f"What has changed in the specification since then:\n{in_fence(diff, 'diff')}"


def _prompt_fields(described: InputFormat) -> Iterator[str]:
    """In a text prompt, only the fields that are sent with their names."""
    fields = [it for it in described.fields if it.is_certain and (described.is_json or it.is_keyed)]
    if lines := [_prompt_field(field) for field in fields if not field.is_ignored]:
        form = "JSON" if described.is_json else "text"
        lead = f"Callers put these fields in the {form} of `promptText`. Read them by exactly these names:"
        yield "\n".join([lead, *lines])


def _prompt_field(field: Field) -> str:
    kind = f"a list of {field.type or 'value'}s" if field.is_list else field.type
    need = {True: "required", False: "optional", None: None}[field.is_required]
    values = field.values and f"one of {', '.join(_json(value.text) for value in field.values)}"
    notes = "; ".join(str(note) for note in (kind, need, values) if note)
    return f"- {'.'.join(field.keys)}{f' ({notes})' if notes else ''}"


def _entry_contract(brief: Brief, style: Style) -> str:
    fields = brief.runtime.members("args")
    lines = [f"The runtime calls `{contract.ACTION}(args)`, which may be async. `args` is {style.args_kind}:"]
    lines += [f"- {field.name} ({field.signature}): {field.doc}{_caveat(field, brief)}" for field in fields]
    lines.append(f"`{contract.ACTION}` must return a value that JSON can hold. To fail, it throws.")
    lines.append("Only if the specification needs a model or another skill, await one of these:")
    lines += [
        f"- llmAgent.{_call(member)}" for member in brief.runtime.members("llm") if member.name != "cancel"
    ]
    for option in brief.runtime.members("llm-option"):
        is_in_all = len(option.profiles) == len(brief.runtime.profiles)
        where = "" if is_in_all else f", on the {' or '.join(option.profiles)} runtime only"
        lines.append(f"  - the option `{option.name}` ({option.signature}){where}: {option.doc}")
    for profile in brief.runtime.profiles:
        runs_one = next(member for member in profile.members["agent"] if member.name == profile.skill_call)
        lines += [f"- {profile.agent_field}.{_call(runs_one)}"] if profile.agent_field else []
    return "\n".join(filter(None, [*lines, style.calls_note]))


def _caveat(field: Member, brief: Brief) -> str:
    is_in_all = len(field.profiles) == len(brief.runtime.profiles)
    return "" if is_in_all or not language_of(brief.target).is_loaded_by_library else " May be absent."


def _call(member: Member) -> str:
    return f"{member.name}{member.signature}: {member.doc}"


def _example(example: Example) -> str:
    files = f"with the files {_json(example.files)}, " if example.files else ""
    return _shortened(f"- {files}{'; after that, '.join(map(_turn, example.turns))}")


def _turn(turn: Turn) -> str:
    given = f"{f'the skill {turn.skill} with ' if turn.skill else ''}promptText {_json(turn.prompt)}"
    if turn.context:
        given += f", context {_json(turn.context)}"
    if turn.replies:
        given += f", when the model replies {', then '.join(map(_reply, turn.replies))},"
    return f"{given} {' and '.join(_expectation(key, value) for key, value in turn.expected.items())}"


def _reply(reply: ScriptedReply) -> str:
    match reply:
        case Choice(tool, prompt) if tool == FINAL_ANSWER:
            return f"as a planner with the final answer {_json(prompt)}"
        case Choice(tool, prompt):
            return f"as a planner by choosing the skill {tool} with the prompt {_json(prompt)}"
        case FailedReply(message):
            return f"by failing with {_json(message)}"
    return _json(reply)


def _expectation(key: str, value: object) -> str:
    if key == "error" and value is True:
        return "throws"
    return f"{_VERBS[key]} {_json(value)}"


def _helper(brief: Brief, helper: Helper) -> str:
    use = _import_statement(brief, helper) or _path_to(brief, helper)
    lines = [
        f"Another file exists already. Do not write its code again, but use it: `{use}`"
        if helper.is_needed
        else f"A shared file, to use only if the specification needs it: `{_path_to(brief, helper)}`"
    ]
    lines += [f"- {promise}" for promise in helper.promises]
    if helper.source is not None:
        lines += ["Its outline:"] if helper.is_outline else []
        lines.append(in_fence(helper.source, syntax_of(helper.target).tags[0]))
    return "\n".join(lines)


def _path_to(brief: Brief, helper: Helper) -> str:
    """Both are joined to one root, or the working folder would limit how far `..` can lead."""
    root = "/_" * helper.target.count("../") + "/skill/"
    path = posixpath.relpath(root + helper.target, posixpath.dirname(root + brief.target))
    return path if path.startswith("../") else f"./{path}"


def _import_statement(brief: Brief, helper: Helper) -> str | None:
    """None where the one file cannot import the other."""
    if brief.style is None:
        return None
    is_long = len(helper.exports) > _MAX_IMPORTED
    named = [name for name in helper.exports if is_long and has_word(brief.spec, name)]
    return brief.style.import_statement(_path_to(brief, helper), named or helper.exports, helper.style)


def _repair(brief: Brief, rejection: Rejection) -> str:
    doubt = "The skill failed with an earlier attempt. Change this file only if the fault lies in it."
    lines = ["An earlier attempt was wrong. Do not repeat it." if rejection.is_certain else doubt]
    if rejection.code is not None:
        lines.append(in_fence(rejection.code, syntax_of(brief.target).tags[0]))
    lines += [f"- {_shortened(failure)}" for failure in rejection.failures[:_MAX_FAILURES]]
    return "\n".join(lines)


def _instruction(brief: Brief) -> str:
    """Names the lines that small models get wrong. An outline does worse: they copy its gaps."""
    style = brief.style
    if style is None or brief.existing_code is not None:
        return _demand([])
    if brief.is_entry:
        demand = _demand([style.action_head(_wanted_fields(brief))])
    else:
        # No heads are given, since only the specification tells which functions are async.
        demand = _demand(brief.wanted_exports, "exports")
    needed = (helper for helper in brief.surroundings.helpers if helper.is_needed)
    imports = "\n".join(filter(None, (_import_statement(brief, helper) for helper in needed)))
    if not imports:
        return demand
    block = in_fence(imports, syntax_of(brief.target).tags[0])
    return f"The file's imports:\n{block}\n\n{demand} Put the imports first."


def _demand(parts: Sequence[str], verb: str = "contains") -> str:
    listed = " and ".join(f"`{part}`" for part in parts)
    return "Write the whole file." + (f" It {verb} {listed}." if parts else "")


def _wanted_fields(brief: Brief) -> list[str]:
    prompt, *others = (field.name for field in brief.runtime.members("args"))
    return [prompt, *(field for field in others if _is_asked_for(field, brief.spec))]


def _is_asked_for(field: str, spec: str) -> bool:
    """`user`, `model` and the like are everyday words too."""
    return f"`{field}" in spec if field.islower() else has_word(spec, field)


def in_fence(text: str, tag: str) -> str:
    """The fence is longer than any in the text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
    return f"{fence}{tag}\n{text.rstrip()}\n{fence}"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_QUOTED else text[:_MAX_QUOTED] + "… (shortened)"
