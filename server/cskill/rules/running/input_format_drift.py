"""Input Format and the code disagree about a field of the prompt, or about its values.

Input Format is all that a planner knows of how to call a skill, and the runtime never compares it with the
code. Three things are reported: a field that nothing reads, a field that the code needs and the text never
names, and a listed value that the code refuses because it has no case for it.

The prompt is followed through helpers and modules. Nothing is reported for JSON that goes where it cannot be
followed, for a field that the text calls ignored, or for an alias or a fallback in the code. In a prompt that
is not JSON, only a field that is written as `name: value` counts, since the name of any other is never sent.

Correct the name on either side, or add the field to Input Format.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import starmap

from cskill import contract
from cskill.analysis.context import Context
from cskill.base.diagnostics import Edit, Fix, Related
from cskill.base.paths import is_in_package
from cskill.base.text import Span, closest, first_of, has_word
from cskill.contract.runtime import AGENT_FIELDS
from cskill.languages.loading import ActionFacts, Use
from cskill.languages.prompt_facts import Choice
from cskill.rules.helpers.input_format import added_field, renaming, unnamed_reads
from cskill.rules.rule import Finding, rule
from cskill.skills.input_format.model import Field

_WHOLE_PROMPT = ("prompt", "promptText", "input", "text")
_ARRIVING = {"llmAgent", *AGENT_FIELDS}


@rule("input-format-drift", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    if comparison := Comparison.of(context):
        yield from comparison.findings()


class Comparison:
    @staticmethod
    def of(context: Context) -> "Comparison | None":
        facts = context.loading.facts
        return (
            Comparison(context, facts)
            if facts and contract.INPUT_FORMAT in context.descriptor.sections
            else None
        )

    def __init__(self, context: Context, facts: ActionFacts) -> None:
        self._context = context
        self._prompt = facts.prompt
        self._format = context.input_format
        self._fields = [it for it in self._format.fields if it.is_certain and not it.is_ignored]
        self._reads = {use.keys: use for use in reversed(facts.uses) if use.owner == "parsed"}
        self._of_args = {*(use.name for use in facts.uses if use.owner == "args"), *_ARRIVING}
        self._ignores_prompt = self._of_args == _ARRIVING and not (
            facts.prompt.loses_text or facts.second_parameter
        )
        self._may_ask_a_model = facts.passes_args_on or any(use.name in _ARRIVING for use in facts.uses)
        # A text prompt may have JSON in one of its parts.
        self.is_json = self._prompt.is_parsed and (
            self._format.is_json
            or any(field.keys in self._reads for field in self._fields)
            or (self._prompt.is_always_parsed and not any(field.is_keyed for field in self._fields))
        )

    @cached_property
    def unread(self) -> dict[Field, Use | None]:
        """Each with the read that seems to stand for it."""
        is_unread = self._is_unread_in_json if self.is_json else self._is_unread_in_text
        of_context = (use.name for use in self._context.uses if use.owner == "context")
        from_host = {*self._of_args, *of_context, *self._context.settings.host_fields}
        unread = [it for it in self._fields if it.name not in from_host and is_unread(it)]
        return {field: self._read_instead(field, unread) for field in unread}

    def findings(self) -> Iterator[Finding]:
        yield from starmap(self._unread, self.unread.items())
        offered = {read.keys: field for field, read in self.unread.items() if read}
        for use in filter(self.is_needed, unnamed_reads(self._context)) if self.is_json else ():
            yield self._needed(use, offered.get(use.keys))
        for field in self._fields:
            yield from self._lacking_values(field)

    def _is_unread_in_json(self, field: Field) -> bool:
        prompt, holder = self._prompt, field.keys[:-1]
        if field.keys in self._reads or prompt.loses_text or prompt.escapes(field.keys):
            return False
        if (holder and holder not in self._reads) or (
            field.name in _WHOLE_PROMPT and not prompt.is_always_parsed
        ):
            return False
        # A list may be indented wrongly, or be one of values.
        is_elsewhere = any(keys[-1] == field.name and not self._format.field(keys) for keys in self._reads)
        if is_elsewhere or any(field.name in (choice.values or ()) for choice in prompt.choices):
            return False
        # The field may belong to another form of the prompt, which other code takes apart.
        return not (
            prompt.loses_pieces
            and (prompt.parses_a_piece or (field.is_keyed and self._is_spelled(field.name)))
        )

    def _is_unread_in_text(self, field: Field) -> bool:
        """What a parser of text makes is not followed. So the code must pick the other fields by name."""
        if self._ignores_prompt:
            return len(field.keys) == 1 and field.name not in _WHOLE_PROMPT
        if not field.is_keyed or field.name in _WHOLE_PROMPT or self._is_spelled(field.name):
            return False
        others = {it.name for it in self._format.fields if it.is_keyed and it.name != field.name}
        if (
            len(others) > 1
            and not (self._prompt.loses_text and self._may_ask_a_model)
            and all(map(self._is_spelled, others))
        ):
            return True
        loader, code = self._context.language.loader, self._context.code
        lists = (
            words for path in self._code for name in others for words in loader.word_lists(code, path, name)
        )
        return any(len(words & others) > 1 or (words & others and len(words) == 2) for words in lists)

    def is_needed(self, use: Use) -> bool:
        prompt = self._prompt
        is_alias = any(it.has_alternative for it in self._context.uses if it.keys == use.keys)
        if is_alias or use.name == "length" or prompt.escapes(use.keys):
            return False
        if use.within and not self._format.members(use.within):
            return False
        text = self._context.descriptor.sections[contract.INPUT_FORMAT]
        return any(
            demand.keys == use.keys
            and (not demand.case or has_word(text, demand.case))
            and (demand.is_refusal or use.keys not in prompt.tolerated)
            for demand in prompt.demands
        )

    def _read_instead(self, field: Field, unread: list[Field]) -> Use | None:
        """The read that seems to stand for this field, under another name."""
        holder, described = field.keys[:-1], {it.keys for it in self._format.fields if it.description}
        reads = {
            use.name: use
            for use in self._reads.values()
            if use.within == holder and use.keys not in described
        }
        if name := closest(field.name, filter(str.isidentifier, reads)):
            return reads[name]
        unnamed = [
            use for use in reads.values() if use.name.isidentifier() and not self._format.field(use.keys)
        ]
        needed = [use for use in unnamed if self.is_needed(use)] or unnamed
        is_alone = sum(it.keys[:-1] == holder for it in unread) == 1
        return needed[0] if is_alone and len(needed) == 1 and self.is_json else None

    def _unread(self, field: Field, meant: Use | None) -> Finding:
        message = f"Input Format offers `{'.'.join(field.keys)}`, but the code never reads it."
        span = self._span(field.places[0], field.name)
        if meant is None:
            return Finding(f"{message} Read it, or say that it is ignored.", span=span, subject=field.name)
        return Finding(
            f"{message} It reads `{meant.name}`.",
            span=span,
            related=(Related(meant.path, meant.span, f"`{meant.name}` is read here"),),
            fixes=renaming(self._context, field, meant),
            subject=field.name,
        )

    def _needed(self, use: Use, offered: Field | None) -> Finding:
        message = f"The code needs `{'.'.join(use.keys)}` in the prompt, but Input Format never names it."
        fixes = (Fix(f"Add `{use.name}` to Input Format", False, (added_field(self._context, use, True),)),)
        if offered is None:
            return Finding(message, use.path, use.span, fixes=fixes, subject=use.name)
        span = self._span(offered.places[0], offered.name)
        return Finding(
            f"{message} It offers `{offered.name}`.",
            use.path,
            use.span,
            (Related(self._context.skill.descriptor_path, span, f"`{offered.name}` is offered here"),),
            (*renaming(self._context, offered, use), *fixes),
            subject=use.name,
        )

    def _lacking_values(self, field: Field) -> Iterator[Finding]:
        listed = {value.text.casefold() for value in field.values}
        own = [choice for choice in self._prompt.choices if choice.keys == field.keys and self.is_json]
        # Which field a piece of text is can only be told by its values.
        choices = own or [choice for choice in self._prompt.choices if choice.keys is None]
        dispatch = sorted((it for it in choices if it.refuses_others and _values([it]) & listed), key=_place)
        if len(_values(dispatch) & listed) < (1 if own else 2):
            return
        is_all_known = bool(own) and all(choice.values is not None for choice in own)
        lacking = [
            value
            for value in field.values
            if value.text.casefold() not in _values(choices)
            and (is_all_known or not self._is_spelled(value.text))
        ]
        unlisted = sorted(
            {it for choice in dispatch for it in choice.values or () if it.casefold() not in listed}
        )
        for value in lacking:
            message = (
                f"Input Format lists `{value.text}` for `{field.name}`, but the code has no case for it."
            )
            meant = unlisted[0] if len(lacking) == len(unlisted) == 1 else closest(value.text, unlisted)
            edit = Edit(
                self._context.skill.descriptor_path, self._span(value.offset, value.text), meant or ""
            )
            shown = first_of([f"`{it}`" for it in unlisted], 3)
            yield Finding(
                f"{message} It takes {shown}, which the list lacks." if unlisted else message,
                span=edit.span,
                related=(Related(dispatch[-1].path, dispatch[-1].span, "Other values are refused here"),),
                fixes=(Fix(f"List `{meant}` instead", False, (edit,)),) if meant else (),
                subject=value.text,
            )

    def _span(self, offset: int, text: str) -> Span:
        return self._context.descriptor_span(offset, offset + len(text))

    @cached_property
    def _code(self) -> list[str]:
        context = self._context
        files = context.language.loader.possibly_loaded(context.code, context.loaded_files)
        return [path for path in files if not is_in_package(path) or path in context.loaded_files[:1]]

    def _is_spelled(self, name: str) -> bool:
        """Anywhere in the code, and in any case: `max_depth` may be read as `maxDepth`."""
        words = re.findall(r"[A-Z]?[^A-Z_ -]+|[A-Z]+", name)
        pattern = re.compile(rf"(?i)(?:(?<!\w)|(?<=\\\w)){'[_ -]?'.join(map(re.escape, words))}(?!\w)")
        return any(pattern.search(self._context.snapshot.text(path) or "") for path in self._code)


def _values(choices: list[Choice]) -> set[str]:
    return {value.casefold() for choice in choices for value in choice.values or ()}


def _place(choice: Choice) -> tuple[str, Span]:
    return choice.path, choice.span
