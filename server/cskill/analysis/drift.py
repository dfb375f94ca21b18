"""Compares what Input Format promises with what the code does with its prompt."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from cskill import contract
from cskill.analysis.context import Context
from cskill.base.json_keys import Keys
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.paths import is_in_package
from cskill.base.text import closest, has_word
from cskill.contract.runtime import AGENT_FIELDS
from cskill.languages.loading import ActionFacts, Use
from cskill.languages.prompt_facts import Choice, Demand
from cskill.skills.input_format.model import Field, Written

_WHOLE_PROMPT = ("prompt", "promptText", "input", "text")
_AGENTS = {"llmAgent", *AGENT_FIELDS}
_OF_THE_PROMPT = lazy_pattern(r"input|param|argument|example|usage")
_LIKE_A_REFUSAL = ("error", "invalid", "unknown", "missing")
"""A last branch that handles such a value reads as if it refused it."""
_MOST_GUESSES = 50
"""Each compares a field with all that the code reads. So many unread fields are no misspellings."""


class Dispatch(NamedTuple):
    """Code that takes some values of a field, and refuses the rest."""

    place: Choice
    lacking: list[Written]
    unlisted: list[str]


def similar(name: str, others: Iterable[str]) -> str | None:
    """A misspelling of the name, or the one other that holds it or is a part of it."""
    others = list(others)
    related = [it for it in others if _is_part(it, name) or _is_part(name, it)]
    return closest(name, others) or (related[0] if len(related) == 1 else None)


def _is_part(short: str, long: str) -> bool:
    return any(word.lower().startswith(short.lower()) for word in (long, *_words(long)))


def _words(name: str) -> list[str]:
    return re.findall(r"[A-Z]?[^A-Z_ -]+|[A-Z]+", name)


def drift_of(context: Context) -> "Drift | None":
    facts = context.loading.facts
    return Drift(context, facts) if facts and contract.INPUT_FORMAT in context.descriptor.sections else None


class Drift:
    def __init__(self, context: Context, facts: ActionFacts) -> None:
        self._context, self._facts, self._prompt = context, facts, facts.prompt
        self._format = context.input_format
        self._of_args = {use.name for use in facts.uses if use.owner == "args"}
        self.fields = [it for it in self._format.fields if it.is_certain and not it.is_ignored]
        self.reads = {use.keys: use for use in reversed(facts.uses) if use.owner == "parsed"}
        """The first of each field."""
        # A text prompt may have JSON in one of its parts.
        self.is_json = self._prompt.is_parsed and (
            self._format.is_json
            or any(field.keys in self.reads for field in self.fields)
            or (self._prompt.is_always_parsed and not any(field.is_keyed for field in self.fields))
        )

    @cached_property
    def unread(self) -> dict[Field, Use | None]:
        """Each with the read that seems to stand for it."""
        is_unread = self._is_unread_in_json if self.is_json else self._is_unread_in_text
        of_context = (use.name for use in self._facts.uses if use.owner == "context")
        from_host = {*self._of_args, *_AGENTS, *of_context, *self._context.settings.host_fields}
        unread = [it for it in self.fields if it.name not in from_host and is_unread(it)]
        may_guess = len(unread) <= _MOST_GUESSES
        return {field: self._read_instead(field, unread) if may_guess else None for field in unread}

    @cached_property
    def needed(self) -> list[Use]:
        """The fields that the code cannot do without, and that the descriptor never names."""
        unnamed = (use for use in self.reads.values() if self.is_json and not has_word(self.text, use.name))
        placed = (use for use in unnamed if not use.within or self._format.members(use.within))
        return sorted(filter(self.is_needed, placed), key=lambda use: (use.path, use.span))

    def is_needed(self, use: Use) -> bool:
        prompt = self._prompt
        if self.has_alternative(use) or use.name == "length" or prompt.escapes(use.keys):
            return False
        return any(
            (not demand.case or has_word(self.text, demand.case))
            and (demand.is_refusal or use.keys not in prompt.tolerated)
            for demand in self._demands.get(use.keys, ())
        )

    @cached_property
    def _demands(self) -> dict[Keys, list[Demand]]:
        found: dict[Keys, list[Demand]] = {}
        for demand in self._prompt.demands:
            found.setdefault(demand.keys, []).append(demand)
        return found

    def has_alternative(self, read: Use) -> bool:
        return read.keys in self._with_alternative

    @cached_property
    def _with_alternative(self) -> set[Keys]:
        return {use.keys for use in self._facts.uses if use.has_alternative}

    def dispatch(self, field: Field) -> Dispatch | None:
        """None unless the code is known to refuse what it has no case for."""
        listed = {value.text.casefold() for value in field.values}
        own = [choice for choice in self._prompt.choices if choice.keys == field.keys and self.is_json]
        # Which field a piece of text is can only be told by its values.
        choices = own or [choice for choice in self._prompt.choices if choice.keys is None]
        closed = [it for it in choices if it.refuses_others and _values([it]) & listed]
        if len(_values(closed) & listed) < (1 if own else 2) or any(it.values is None for it in own):
            return None
        is_as_sent = bool(own) and field.keys not in self._prompt.altered
        lacking = [
            value
            for value in field.values
            if value.text.casefold() not in {*_values(choices), *_LIKE_A_REFUSAL}
            and (is_as_sent or not self._is_spelled(value.text))
        ]
        unlisted = {it for choice in closed for it in choice.values or () if it.casefold() not in listed}
        return Dispatch(max(closed, key=lambda it: (it.path, it.span)), lacking, sorted(unlisted))

    @cached_property
    def text(self) -> str:
        """Input Format with its subsections, and the sections that read like a part of it."""
        texts, level = [], None
        for heading in self._context.descriptor.headings:
            if level is None or not (heading.level > level or heading.fenced):
                level = heading.level if _OF_THE_PROMPT.search(heading.key) and heading.level > 1 else None
            if level is not None:
                texts.append(heading.source[heading.line.offset : heading.end])
        return "\n".join(texts)

    def _is_unread_in_json(self, field: Field) -> bool:
        prompt, holder = self._prompt, field.keys[:-1]
        if field.keys in self.reads or prompt.loses_text or prompt.escapes(field.keys):
            return False
        if not (field.description or self.reads):
            return False  # The JSON is data, as it is to a skill that only checks its syntax.
        may_be_plain_text = field.name in _WHOLE_PROMPT and not prompt.is_always_parsed
        if may_be_plain_text or (holder and holder not in self.reads):
            return False
        # A list may be indented wrongly, or be one of values.
        is_elsewhere = any(keys[-1] == field.name and not self._format.field(keys) for keys in self.reads)
        if is_elsewhere or any(field.name in (choice.values or ()) for choice in prompt.choices):
            return False
        if not prompt.loses_pieces:
            return True
        # The field may belong to another form of the prompt, which other code takes apart.
        return not prompt.parses_a_piece and not (field.is_keyed and self._is_spelled(field.name))

    def _is_unread_in_text(self, field: Field) -> bool:
        """What a parser of text makes is not followed. So the code must pick the other fields by name."""
        facts = self._facts
        if field.name in _WHOLE_PROMPT:
            return False
        if self._of_args <= _AGENTS and not (facts.prompt.loses_text or facts.second_parameter):
            return len(field.keys) == 1  # It never looks at its prompt.
        if not field.is_keyed or self._is_spelled(field.name):
            return False
        others = {it.name for it in self._format.fields if it.is_keyed and it.name != field.name}
        may_reach_a_model = facts.prompt.loses_text and (facts.passes_args_on or self._of_args & _AGENTS)
        if len(others) > 1 and not may_reach_a_model and all(map(self._is_spelled, others)):
            return True
        word_lists, code = self._context.language.loader.word_lists, self._context.code
        lists = (words for path in self._code for name in others for words in word_lists(code, path, name))
        return any(len(words & others) > 1 or (words & others and len(words) == 2) for words in lists)

    def _read_instead(self, field: Field, unread: list[Field]) -> Use | None:
        """By a like name, or as the only one that is missing on each side and that cannot be left out."""
        holder = field.keys[:-1]
        taken = {it.keys for it in self._format.fields if it.description}
        reads = {it.name: it for it in self.reads.values() if it.within == holder and it.keys not in taken}
        if name := similar(field.name, filter(str.isidentifier, reads)):
            return reads[name]
        needed = [use for use in self.needed if use.within == holder and use.name.isidentifier()]
        is_alone = sum(it.keys[:-1] == holder for it in unread) == 1
        return needed[0] if is_alone and len(needed) == 1 and field.is_required is not False else None

    @cached_property
    def _code(self) -> list[str]:
        context = self._context
        files = context.language.loader.possibly_loaded(context.code, context.loaded_files)
        return [path for path in files if not is_in_package(path) or path in context.loaded_files[:1]]

    def _is_spelled(self, name: str) -> bool:
        """Anywhere in the code, and in any case: `max_depth` may be read as `maxDepth`."""
        words = _words(name)
        pattern = rf"(?i)(?:(?<!\w)|(?<=\\\w)){'[_ -]?'.join(map(re.escape, words))}(?!\w)"
        first = "".join(words[:1]).casefold()
        # The plain search clears most files in a hundredth of the pattern's time.
        return any(first in folded and re.search(pattern, text) for text, folded in self._texts)

    @cached_property
    def _texts(self) -> list[tuple[str, str]]:
        texts = (self._context.snapshot.text(path) or "" for path in self._code)
        return [(text, text.casefold()) for text in texts]


def _values(choices: list[Choice]) -> set[str]:
    return {value.casefold() for choice in choices for value in choice.values or ()}
