"""Renames a field in Input Format, in the code that reads it and in the prompts that send it, or nowhere."""

import re
from collections.abc import Iterator
from itertools import islice

from cskill import contract
from cskill.analysis.context import Context
from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix
from cskill.base.errors import UsageError
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import has_word
from cskill.check.live import LiveCheck
from cskill.ide import leftovers
from cskill.ide.fields.callers import calls_of
from cskill.ide.fields.describing import dotted
from cskill.ide.fields.other_uses import other_object, other_use_of_key, read_modules
from cskill.ide.fields.places import example_prompts, in_descriptor, in_examples, reads_of
from cskill.ide.fields.prompts import takes_json
from cskill.ide.fields.subjects import Subject, contexts_loading
from cskill.ide.half_typed import read_typing
from cskill.ide.model import Place
from cskill.ide.skill_names import authors_files, contexts_around
from cskill.languages.known import language_of
from cskill.languages.loading import Use
from cskill.languages.prompt_facts import PromptFacts
from cskill.skills.discovery import outermost_root
from cskill.skills.input_format.model import Field
from cskill.skills.project_files import project_files
from cskill.skills.trees import files_below

_NAME = lazy_pattern(r"[^\W\d]\w*")
_INHERITED = lazy_pattern(
    r"constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String|valueOf|__\w+__"
)
_TEXTS = (*contract.CODE_SUFFIXES, ".ts", ".md", ".mds", ".toml", ".txt", ".cskill-prompts")
_MOST_IN_A_FILE = 200


def rename(live: LiveCheck, subject: Subject, name: str) -> tuple[Fix, str | None]:
    """The change, and a warning if the old name is left anywhere."""
    context, field = subject.context, subject.field
    title = f"Rename {field.name} to {name}"
    if name == field.name:
        return Fix(title, False, ()), None
    reads = reads_of(context, field.keys)
    _require_all_reads(context, field, reads)
    _require_free(live, context, field, name)
    if reads:
        _require_own_reads(live, context, field, reads)
    written = (*in_descriptor(context, field), *in_examples(live, context, field))
    edits = [Edit(path, span, name) for path, span in written]
    edits += (_in_code(context, read, name) for read in reads)
    edits += _in_calls(live, context, field, name)
    spelled = _spelled(context, field.name)
    warning = leftovers.warning(live.snapshot, context.skill, field.name, "field", spelled, edits)
    return Fix(title, False, tuple(dict.fromkeys(edits))), warning


def _require_all_reads(context: Context, field: Field, reads: list[Use]) -> None:
    facts, name = context.loading.facts, dotted(field)
    if context.entry and facts is None:
        raise UsageError(f"The code does not load, or its `action` cannot be followed to `{name}`.")
    if field.is_keyed or not takes_json(context):
        raise UsageError(f"`{name}` is a part of a text prompt, and only a key of JSON can be followed.")
    prompt = facts.prompt if facts else PromptFacts()
    if prompt.escapes(field.keys) or prompt.loses_text or prompt.loses_pieces:
        what = "parsed prompt" if prompt.escapes(field.keys) else "prompt's text"
        raise UsageError(f"The {what} goes where it cannot be followed, so other code may read `{name}`.")
    namesakes = [use for use in context.uses if (use.owner, use.name) == ("parsed", field.name)]
    if namesakes and not (reads or field.is_certain):
        where = _at(context, namesakes[0])
        raise UsageError(f"Input Format does not tell whether this is the `{field.name}` at {where}.")


def _require_own_reads(live: LiveCheck, context: Context, field: Field, reads: list[Use]) -> None:
    """Each read must serve this field of this skill, and nothing else."""
    real, name = live.snapshot.real, field.name
    places = {(read.path, read.span) for read in reads}
    for use in context.uses:
        if use.owner == "parsed" and (use.path, use.span) in places and use.keys != field.keys:
            other = ".".join(use.keys)
            raise UsageError(f"{_at(context, use)} reads `{other}` as well as `{dotted(field)}`.")
    for user in contexts_around(live, context.skill):
        if user.skill.traits.has_code and real(user.skill.folder) != real(context.skill.folder):
            files = set(map(real, authors_files(user)))
            if shared := next((_at(context, read) for read in reads if real(read.path) in files), None):
                raise UsageError(
                    f"`{name}` is read at {shared}, in a module that `{user.skill.name}` uses too."
                )
    modules = read_modules(context)
    if found := other_use_of_key(modules, reads):
        string, elsewhere = (_at(context, place) for place in found)
        example = f", as at {elsewhere}" * (elsewhere != string)
        raise UsageError(f"The string `{name}` at {string} may have other uses than as a key{example}.")
    if found := other_object(modules, reads):
        read, origin = (_at(context, place) for place in found)
        raise UsageError(f"{read} also reads the `{name}` of another object, which comes from {origin}.")


def _require_free(live: LiveCheck, context: Context, field: Field, name: str) -> None:
    if not (_NAME.fullmatch(name) and name.isidentifier()):
        raise UsageError("A field's new name must be letters, digits and `_`, and not start with a digit.")
    if _INHERITED.fullmatch(name):
        raise UsageError(f"Every JavaScript object has a `{name}`, so the field would never seem absent.")
    keys = (*field.keys[:-1], name)
    if context.input_format.field(keys):
        raise UsageError(f"Input Format already has a field `{'.'.join(keys)}`.")
    # If nothing reads the old name, taking the one that the code reads brings the two together.
    if (reads := reads_of(context, keys)) and reads_of(context, field.keys):
        raise UsageError(f"The code already reads a field `{name}`, at {_at(context, reads[0])}.")
    for path, prompt in example_prompts(live, context):
        if (spans := prompt.spans_of(keys)) and prompt.spans_of(field.keys):
            raise UsageError(f"The prompt at {_at(context, Place(path, spans[0]))} already has a `{name}`.")


def _in_code(context: Context, read: Use, name: str) -> Edit:
    """`{ limit }` must keep its variable, and the fix does that for a name that is in use, as the old is."""
    [edit] = context.language.fixes.rename_member(context.code, read, read.name)
    return edit._replace(text=name + edit.text.removeprefix(read.name))


def _in_calls(live: LiveCheck, context: Context, field: Field, name: str) -> Iterator[Edit]:
    for call in calls_of(live, context):
        path, where = call.mention.path, _at(context, Place(call.mention.path, call.mention.span))
        if not call.shows_all_of(field.keys) and _knows(live, path, field.name):
            raise UsageError(
                f"{where} calls `{context.skill.name}` with a prompt that is not written out there, "
                f"and that may have `{field.name}`."
            )
        if call.spans_of(field.keys) and call.spans_of((*field.keys[:-1], name)):
            raise UsageError(f"The prompt at {where} already has a `{name}`.")
        for span, is_shorthand in call.keys(field.keys):
            yield Edit(path, span, f"{name}: {field.name}" if is_shorthand else name)


def _knows(live: LiveCheck, path: str, name: str) -> bool:
    """A skill that has the name nowhere, not even in its descriptor or examples, cannot be relying on it."""
    files = [path]
    for caller in contexts_loading(live, path):
        files += (*authors_files(caller), *files_below(live.snapshot, caller.skill.folder))
    return any(has_word(live.snapshot.lines(it).text, name) for it in files if it.endswith(_TEXTS))


def _spelled(context: Context, name: str) -> Iterator[Place]:
    """In the skill's files, and in those of the project that name the skill, such as the host's tests."""
    snapshot, skill = context.snapshot, context.skill
    code = set(map(snapshot.real, authors_files(context)))
    own = [
        snapshot.real(it) for it in files_below(snapshot, skill.folder) if contract.BACKUP_FOLDER not in it
    ]
    others = map(snapshot.real, project_files(snapshot, outermost_root(snapshot, skill)))
    # A word that prose has too counts only where it is marked as a name.
    word = rf"(?<![\w$-]){re.escape(name)}(?![\w$-])"
    is_plain = name.isalpha() and name.islower()
    written = re.compile(rf"""(?<=['"`*]){word}|{word}(?=\\?['"`*]|\s*[:=}}])""" if is_plain else word)
    for path in dict.fromkeys((*own, *others)):
        data = snapshot.read(path) if path.endswith(_TEXTS) else None
        if not isinstance(data, bytes) or name.encode() not in data:
            continue
        lines = snapshot.lines(path)
        if paths.is_within(path, snapshot.real(skill.folder)) or has_word(lines.text, skill.name):
            for match in islice(written.finditer(lines.text), _MOST_IN_A_FILE):
                # Its own code was followed, so a name that is left there is another thing's.
                typing = read_typing(lines.text, match.start(), language_of(path)) if path in code else None
                if typing is None or typing.quote or typing.in_prose:
                    yield Place(path, lines.span(*match.span()))


def _at(context: Context, place: Use | Place) -> str:
    return leftovers.shown(context.snapshot, context.skill, place.path, place.span.line)
