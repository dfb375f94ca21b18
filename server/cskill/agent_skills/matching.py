"""Lays a documented command's words over what its script accepts."""

import re
from typing import NamedTuple

from cskill.agent_skills.shell_lines import Word
from cskill.agent_skills.signature import Parameter, Signature
from cskill.base.text import Span, closest, count, first_of

_MOST_LISTED = 8
_OPTION = re.compile(r"--?[A-Za-z_][\w.-]*(?==|$)")
_STANDS_FOR_MORE = re.compile(
    r"\.\.\.|…|\$[@*]|^[$<{]+\w*?(arg|opt|flag|param)|^(OPTIONS|ARGS|FLAGS)$", re.IGNORECASE
)


class Objection(NamedTuple):
    message: str
    """Follows the script's name."""
    span: Span | None = None
    """None for the command as a whole."""
    correction: str | None = None


class Fit(NamedTuple):
    objections: list[Objection]
    options: list[tuple[Span, str, Parameter]]
    """Each option that was recognised, with its whole name."""
    commands: list[tuple[Span, Signature]]
    signature: Signature
    """That of the innermost sub-command."""


def fit(signature: Signature, words: list[Word], *, is_whole: bool) -> Fit:
    """Without `is_whole`, the command may be only a part of what is typed, so nothing counts as missing."""
    found = Fit([], [], [], signature)
    outer: set[str] = set()
    while True:
        matcher = _Matcher(found, words, is_whole, frozenset(outer))
        outer.update(found.signature.options)
        chosen = matcher.run()
        if chosen is None:
            return found
        found, words, is_whole = found._replace(signature=chosen), matcher.rest, matcher.is_whole


class _Matcher:
    """For one level of sub-commands."""

    def __init__(self, found: Fit, words: list[Word], is_whole: bool, outer: frozenset[str]) -> None:
        """`outer` has the options of the levels above."""
        self._found = found
        self._outer = outer
        self._signature = found.signature
        self._options = found.signature.options
        self._given: set[Parameter] = set()
        self._values: list[Word] = []
        self.rest = list(words)
        self.is_whole = is_whole and not any(_STANDS_FOR_MORE.search(word.text) for word in words)
        self._is_countable = not any(word.is_optional for word in words)

    def run(self) -> Signature | None:
        """Gives the sub-command that takes the rest."""
        signature, before = self._signature, len(self._found.objections)
        chosen, has_options = None, True
        while self.rest:
            word = self.rest.pop(0)
            if signature.passes_on_the_rest and not _is_option(word):
                self.is_whole &= not word.is_vague  # It may stand for options.
                break
            if word.text == "--" and has_options:
                has_options = False
            elif has_options and _is_option(word):
                if not self._option(word):
                    self.is_whole = False
                    if signature.commands:
                        break  # The next word may be its value, or a sub-command.
            elif signature.commands and len(self._values) >= len(signature.positionals):
                chosen = self._command(word)
                break
            else:
                self._values.append(word)
        if len(self._found.objections) == before:
            self._check_positionals()
            self._check_required(has_command=chosen is not None)
        is_ambiguous = signature.passes_on_the_rest and bool(signature.positionals or signature.commands)
        if not signature.is_known or is_ambiguous or any(parameter.ends_parsing for parameter in self._given):
            del self._found.objections[before:]
            self.is_whole = False
        return chosen

    def _option(self, word: Word) -> bool:
        written, equals, attached = word.text.partition("=")
        span = word.span._replace(end_line=word.span.line, end_column=word.span.column + len(written))
        names = [written] if written in self._options else []
        if not names and self._signature.takes_prefixes and len(written) > 2:
            names = list({self._options[it]: it for it in self._options if it.startswith(written)}.values())
        if len(names) == 1:
            self._take(
                span, names[0], word._replace(text=attached, span=_after(span, word)) if equals else None
            )
            return True
        if not written.startswith("--") and written[:2] in self._options:
            return self._cluster(word)
        if names:
            self._object(
                f"cannot tell whether `{written}` means {' or '.join(f'`{it}`' for it in names)}.", span
            )
        elif _OPTION.match(word.text):
            self._unknown_option(written, span)
        return False

    def _cluster(self, word: Word) -> bool:
        """Such as `-vq`, or `-n5`."""
        for at, letter in enumerate(word.text[1:], 2):
            if (parameter := self._options.get(f"-{letter}")) is None:
                self._unknown_option(word.text, word.span)
                return False
            self._given.add(parameter)
            if parameter.most != 0:
                if not word.text[at:]:
                    self._take_values(word.span, f"-{letter}", parameter)
                break
        return True

    def _unknown_option(self, written: str, span: Span) -> None:
        owners = [name for name, command in self._signature.commands.items() if written in command.options]
        if owners:
            self._object(f"takes `{written}` only after the sub-command `{owners[0]}`.", span)
        elif written in self._outer:
            self._object(f"takes `{written}` only before the sub-command.", span)
        elif meant := closest(written, self._options):
            self._object(f"has no option `{written}`. Did you mean `{meant}`?", span, meant)
        else:
            known = [f"`{it.title}`" for it in self._signature.parameters if it.names and not it.ends_parsing]
            listed = f" It has {first_of(known, _MOST_LISTED)}." if known else ""
            where = " after that sub-command" if self._found.commands else ""
            self._object(f"has no option `{written}`{where}.{listed}", span)

    def _take(self, span: Span, name: str, attached: Word | None) -> None:
        parameter = self._options[name]
        self._given.add(parameter)
        self._found.options.append((span, name, parameter))
        if attached is None:
            self._take_values(span, name, parameter)
        elif parameter.most == 0:
            self._object(f"takes no value for `{name}`.", attached.span)
        else:
            self._check_choice(parameter, attached)

    def _take_values(self, span: Span, name: str, parameter: Parameter) -> None:
        taken = 0
        while self.rest and taken != parameter.most:
            is_free = self._signature.values_may_look_like_options and taken < parameter.least
            if not is_free and (_is_option(self.rest[0]) or self.rest[0].text == "--"):
                break
            self._check_choice(parameter, value := self.rest.pop(0))
            self._is_countable &= not (value.is_vague and parameter.most != 1)
            taken += 1
        if taken < parameter.least and self.is_whole and self._is_countable:
            self._object(f"needs {count(parameter.least, 'value')} after `{name}`.", span)

    def _command(self, word: Word) -> Signature | None:
        if command := self._signature.commands.get(word.text):
            self._found.commands.append((word.span, command))
            return command
        self.is_whole = False
        is_fixed = all(it.least == it.most for it in self._signature.positionals)
        if not _is_placeholder(word, "command") and is_fixed:
            self._not_one_of(f"has no sub-command `{word.text}`.", word, list(self._signature.commands))
        return None

    def _check_choice(self, parameter: Parameter, word: Word) -> None:
        choices = parameter.choices
        if choices and word.text not in choices and not _is_placeholder(word, parameter.title):
            self._not_one_of(f"refuses `{word.text}` for `{parameter.title}`.", word, list(choices))

    def _not_one_of(self, lead: str, word: Word, choices: list[str]) -> None:
        listed = first_of([f"`{choice}`" for choice in choices], _MOST_LISTED)
        self._object(f"{lead} It takes {listed}.", word.span, closest(word.text, choices))

    def _check_positionals(self) -> None:
        if not self.is_whole or not self._is_countable:
            return
        positionals, values = self._signature.positionals, list(self._values)
        spare = len(values) - sum(parameter.least for parameter in positionals)
        for parameter in positionals:
            extra = max(0, spare if parameter.most is None else min(spare, parameter.most - parameter.least))
            own, values = values[: parameter.least + extra], values[parameter.least + extra :]
            spare -= extra
            self._given.update([parameter] if own else [])
            if len(own) < parameter.least:
                if not any("$" in word.text and not word.is_quoted for word in self._values):
                    self._object(f"needs the argument `{parameter.label}`.")
                return
            for word in own:
                self._check_choice(parameter, word)
        # A placeholder may stand for options, and so may prose that follows a command.
        if values and not any(word.is_vague or not word.text.isascii() for word in self._values):
            self._object(f"does not expect the argument `{values[0].text}`.", values[0].span)

    def _check_required(self, *, has_command: bool) -> None:
        signature = self._signature
        surplus = len(self._values) > len(signature.positionals) and any(
            word.is_vague for word in self._values
        )
        if not self.is_whole or surplus or any(word.is_optional for word in self._values):
            return
        missing = [f"`{it.title}`" for it in signature.parameters if it.is_required and it not in self._given]
        missing += [
            " or ".join(f"`{it.title}`" for it in group)
            for group in signature.one_of
            if self._given.isdisjoint(group) and (self._is_countable or all(it.names for it in group))
        ]
        if signature.needs_command and not has_command:
            missing.append("a sub-command")
        if missing:
            self._object(f"needs {' and '.join(missing)}.")

    def _object(self, message: str, span: Span | None = None, correction: str | None = None) -> None:
        self._found.objections.append(Objection(message, span, correction))


def _is_option(word: Word) -> bool:
    is_number = re.fullmatch(r"-[\d.][\d.e_+-]*", word.text)
    return (
        word.text.startswith("-")
        and word.text not in ("-", "--")
        and not is_number
        and " " not in word.text.partition("=")[0]
    )


def _is_placeholder(word: Word, name: str) -> bool:
    """`FORMAT`, `json/csv` and `format_name` all stand for a value."""
    return word.is_vague or word.text.isupper() or "/" in word.text or name.strip("-") in word.text.lower()


def _after(name: Span, word: Word) -> Span:
    return word.span._replace(column=name.end_column + 1)
