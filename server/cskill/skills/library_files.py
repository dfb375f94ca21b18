"""Reads from a library's own files how it differs from its profile. Users pin any commit of it.

The files are parsed and never imported, since importing the library reads `.env` and contacts providers.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import tree_sitter_javascript
from tree_sitter import Language, Parser, Query, QueryCursor

from cskill import contract
from cskill.base import paths
from cskill.contract.profile import Profile
from cskill.contract.runtime import AGENT_FIELDS, ANY, Runtime, runtime_of
from cskill.files.snapshot import Snapshot
from cskill.skills.kind import kinds

_LOADER = "CodeSkillsSubsystem/CodeSkillsSubsystem.mjs"
_DYNAMIC_LOADER = "DynamicCodeGenerationSubsystem/DynamicCodeGenerationSubsystem.mjs"
_MODEL_CALLS = "LLMAgents/LLMAgent.mjs"
_DESCRIPTOR_PARSER = "utils/skillDocumentParser.mjs"
_LARGEST_FILE = 1024 * 1024
_LANGUAGE = Language(tree_sitter_javascript.language())
_QUERY = """
(string (string_fragment) @string)
(array (string (string_fragment) @listed))
(call_expression function: [(identifier) @called (member_expression property: (_) @called)])
(unary_expression argument: (member_expression property: (_) @tested))
(assignment_expression left: (member_expression object: (identifier) @_o property: (_) @argument)
  (#eq? @_o "args"))
(variable_declarator name: (identifier) @_n
  value: (object [(shorthand_property_identifier) @argument (pair key: (_) @argument)]) (#eq? @_n "args"))
(call_expression function: (_) @_f arguments: (arguments . (identifier) @copied_onto)
  (#eq? @_f "Object.assign"))
(object_assignment_pattern left: (_) @option)
(object_pattern (shorthand_property_identifier_pattern) @option)
(export_statement declaration: (class_declaration name: (_) @exported))
(export_statement declaration: (_ (variable_declarator name: (_) @exported)))
(return_statement (object [(shorthand_property_identifier) @returned (pair key: (_) @returned)]))
(export_specifier (identifier) @exported .)
(export_statement "*" source: (string (string_fragment) @starred))
"""


class _Words(NamedTuple):
    """The texts of one file, by the part that they play in its tree."""

    string: tuple[str, ...] = ()
    listed: tuple[str, ...] = ()
    called: tuple[str, ...] = ()
    tested: tuple[str, ...] = ()
    argument: tuple[str, ...] = ()
    copied_onto: tuple[str, ...] = ()
    option: tuple[str, ...] = ()
    exported: tuple[str, ...] = ()
    starred: tuple[str, ...] = ()
    returned: tuple[str, ...] = ()

    def exports_agent_of(self, profile: Profile) -> bool:
        folder = f"./{profile.agent_module.partition('/')[0]}/"
        return profile.agent_class in self.exported or any(path.startswith(folder) for path in self.starred)


def read_runtime(snapshot: Snapshot, folder: str) -> Runtime:
    """The profile of the library in a folder, with the facts that its files state otherwise."""
    # A library whose way of calling a skill is unknown still shows how it finds one.
    return _with_discovery(snapshot, folder, _read_calling(snapshot, folder))


def _read_calling(snapshot: Snapshot, folder: str) -> Runtime:
    index = _words(snapshot, folder, "index.mjs") or _words(snapshot, folder, "index.js")
    exported = [it for it in ANY.profiles if index and index.exports_agent_of(it)]
    present = [it for it in ANY.profiles if snapshot.is_file(paths.join(folder, it.agent_module))]
    found = exported if len(exported) == 1 else present
    if len(found) != 1:
        classes = " nor ".join(profile.agent_class for profile in ANY.profiles)
        is_foreign = not exported and snapshot.names(folder)
        return ANY._replace(doubt=f"it exports neither {classes}" if is_foreign else None)
    loader = _words(snapshot, folder, _LOADER)
    if loader is None:
        return runtime_of(found[0], f"it has no {_LOADER}" if found == present else None)
    entries = tuple(text for text in loader.listed if re.fullmatch(r"([\w-]+/)*index\.[cm]?js", text))
    if not entries or contract.ACTION not in loader.called:
        return runtime_of(found[0], f"{_LOADER} does not call the `{contract.ACTION}` of an entry")
    if "promptText" not in loader.argument:
        return runtime_of(found[0]._replace(entries=entries), f"{_LOADER} passes no `promptText`")
    profile = found[0]._replace(
        entries=entries,
        requires_input_format="inputFormat" in loader.tested,
        escapes_entry_path="pathToFileURL" in loader.called,
        copies_context="args" in loader.copied_onto,
    )
    profile = _with_descriptor_fields(snapshot, folder, _with_arguments(profile, loader.argument))
    if dynamic := _words(snapshot, folder, _DYNAMIC_LOADER):
        profile = profile._replace(loads_side_modules="pathToFileURL" in dynamic.called)
    return runtime_of(_with_model_options(snapshot, folder, profile))


def differences(profile: Profile) -> list[str]:
    """How a profile that was read from files departs from the known one, in words for the user."""
    known = next(other for other in ANY.profiles if other.name == profile.name)
    arguments = ", ".join(member.name for member in profile.members["args"])
    facts = (
        (profile.entries != known.entries, f"the entry is {' or '.join(profile.entries)}"),
        (profile.skills_folder != known.skills_folder, f"skills lie in {profile.skills_folder}/"),
        (profile.members["args"] != known.members["args"], f"args holds {arguments}"),
        (not profile.copies_context, "the context is not copied onto args"),
        (profile.tier_option != known.tier_option, f"the option `{profile.tier_option}` chooses a model"),
        (not profile.requires_input_format, "Input Format is optional"),
    )
    return [text for differs, text in facts if differs]


def _with_arguments(profile: Profile, passed: tuple[str, ...]) -> Profile:
    known = {member.name: member for other in (profile, *ANY.profiles) for member in other.members["args"]}
    return profile._replace(
        members={**profile.members, "args": tuple(known[name] for name in known if name in passed)},
        agent_field=next((field for field in (profile.agent_field, *AGENT_FIELDS) if field in passed), None),
    )


def _with_model_options(snapshot: Snapshot, folder: str, profile: Profile) -> Profile:
    calls = _words(snapshot, folder, _MODEL_CALLS)
    if calls is None or not {"tier", "mode", "model"}.intersection(calls.option):
        return profile
    option = "tier" if "tier" in calls.option else "mode" if "mode" in calls.option else "model"
    alike = next((other for other in ANY.profiles if other.tier_option == option), None)
    options = alike.members["llm-option"] if alike else profile.members["llm-option"][:1]
    return profile._replace(tier_option=option, members={**profile.members, "llm-option": options})  # type: ignore[arg-type]


def _with_descriptor_fields(snapshot: Snapshot, folder: str, profile: Profile) -> Profile:
    """Older commits gave a descriptor more fields, and had no such parser."""
    parser = _words(snapshot, folder, _DESCRIPTOR_PARSER)
    fields = parser.returned if parser else ("title", "summary", "body")
    return profile._replace(rare_members={**profile.rare_members, "descriptor": " ".join(fields)})


def _with_discovery(snapshot: Snapshot, folder: str, runtime: Runtime) -> Runtime:
    files = snapshot.names(folder)
    if not files:
        return runtime  # An empty mount point or submodule is no library yet.
    modules = [name for profile in runtime.profiles for name in profile.discovery_modules]
    bundled = [name for name in sorted(files) if name.endswith((".mjs", ".js"))]
    strings = _strings(snapshot, folder, modules) or _strings(snapshot, folder, bundled)
    known = (*contract.FORMER_DESCRIPTORS, *(kind.descriptor for kind in kinds().values()))
    descriptors = tuple(sorted(text for text in strings if text.lower() in map(str.lower, known)))
    searched = [name for name in (contract.SKILLS_FOLDER, contract.FORMER_SKILLS_FOLDER) if name in strings]
    profiles = runtime.profiles
    if descriptors:
        ignored = tuple(name for name in known if name not in descriptors)
        profiles = tuple(profile._replace(ignored_descriptors=ignored) for profile in profiles)
    if len(searched) == 1:
        profiles = tuple(profile._replace(skills_folder=searched[0]) for profile in profiles)
    is_guess = not descriptors or len(searched) != 1
    return runtime._replace(profiles=profiles, guesses_discovery=is_guess, searched_for=descriptors)


def _strings(snapshot: Snapshot, folder: str, names: list[str]) -> set[str]:
    files = (_words(snapshot, folder, name) for name in names)
    return {text for words in files if words for text in words.string}


def _words(snapshot: Snapshot, folder: str, name: str) -> _Words | None:
    data = snapshot.read(paths.join(folder, name))
    return _parse(data) if isinstance(data, bytes) and len(data) <= _LARGEST_FILE else None


@lru_cache(maxsize=16)
def _parse(data: bytes) -> _Words:
    """Kept by content, as each run has a snapshot of its own."""
    captures = QueryCursor(_query()).captures(Parser(_LANGUAGE).parse(data).root_node)

    def texts(part: str) -> tuple[str, ...]:
        nodes = sorted(captures.get(part, ()), key=lambda node: node.start_byte)
        return tuple(dict.fromkeys((node.text or b"").decode("utf-8", "replace") for node in nodes))

    return _Words(*map(texts, _Words._fields))


@lru_cache(maxsize=1)
def _query() -> Query:
    return Query(_LANGUAGE, _QUERY)
