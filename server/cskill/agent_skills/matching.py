"""Lays a documented command's words over what its script accepts."""

import re
from typing import NamedTuple

from cskill.agent_skills.shell_lines import Word
from cskill.agent_skills.signature import Parameter, Signature
from cskill.agent_skills.values import is_default, is_placeholder, listed, wanted_instead
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Span, closest, count

_OPTION = lazy_pattern(r"--?[A-Za-z_][\w.-]*(?==|$)")
_NEGATIVE_NUMBER = lazy_pattern(r"-\.?\d")
_STANDS_FOR_MORE = lazy_pattern(
    r"\.\.\.|…|\$[@*]|\[@\]|^[$<{]+\w*?(arg|opt|flag|param)|^(OPTIONS|ARGS|FLAGS|\\+)$", re.IGNORECASE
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
    found, is_sure = Fit([], [], [], signature), True
    outer: set[str] = set()
    while True:
        matcher = _Matcher(found, words, is_whole, frozenset(outer))
        outer.update(found.signature.options)
        chosen = matcher.run()
        is_sure &= matcher.is_sure
        if chosen is None:
            return found if is_sure else found._replace(objections=[])
        found, words, is_whole = found._replace(signature=chosen), matcher.rest, matcher.is_whole


class _Matcher:
    """For one level of sub-commands."""

    def __init__(self, found: Fit, words: list[Word], is_whole: bool, outer: frozenset[str]) -> None:
        """`outer` has the options of the levels above."""
        self._found = found
        self._outer = outer
        self._signature = signature = found.signature
        self._dialect = signature.dialect
        self._options = signature.options
        self._given: dict[Parameter, Word] = {}
        self._taken: dict[Parameter, list[Word]] = {}
        self._values: list[Word] = []
        self._surplus: Word | None = None
        self._strangers: dict[str, Span] = {}
        """Options that are like none of the script's."""
        self._is_countable = not any(word.is_optional for word in words)
        self.rest = list(words)
        self.is_whole = is_whole and not any(_STANDS_FOR_MORE.search(word.text) for word in words)
        self.is_whole &= bool(words) or not signature.takes_no_words
        self.is_sure = signature.is_known
        """False if the script may get past whatever is wrong, at this level or another."""
        if signature.commands and any(it.least != it.most for it in signature.positionals):
            self.is_sure = False
        if signature.passes_on_the_rest and (signature.positionals or signature.commands):
            self.is_sure = False

    def run(self) -> Signature | None:
        """Gives the sub-command that takes the rest."""
        signature, before = self._signature, len(self._found.objections)
        chosen, has_options = None, True
        while self.rest:
            word = self.rest.pop(0)
            if signature.passes_on_the_rest and not self._is_option(word):
                self.is_whole &= not word.is_vague  # It may stand for options.
                break
            if word.text == "--" and has_options:
                has_options = False
                # Versions and methods of argparse differ on an option that follows.
                self.is_sure &= self._dialect != "argparse" or not any(map(self._is_option, self.rest))
            elif has_options and self._is_option(word):
                # A group of click's reads no option after its own arguments.
                self.is_sure &= not (self._dialect == "click" and signature.commands and self._values)
                if not self._option(word):
                    self.is_whole = False
                    if signature.commands:
                        break  # The next word may be its value, or a sub-command.
            elif signature.commands and len(self._values) >= sum(it.least for it in signature.positionals):
                chosen = self._command(word)
                break
            else:
                self._values.append(word)
        self._check_strangers()
        if len(self._found.objections) == before:
            self._check_positionals()
            self._check_required(chosen)
        self._check_values()
        self._check_exclusive()
        self.is_sure &= not self._may_end_early(self.rest if signature.commands and not chosen else [])
        return chosen

    def _may_end_early(self, unread: list[Word]) -> bool:
        """Help is shown in spite of most faults."""
        parameters = self._signature.all_parameters() if unread else []
        names = [name for it in parameters if it.ends_parsing for name in it.names]
        return any(it.ends_parsing for it in self._given) or any(
            name.startswith(word.text) or (len(name) == 2 and word.text[1] != "-" and name[1] in word.text)
            for word in unread
            if _OPTION.match(word.text)
            for name in names
        )

    def _is_option(self, word: Word) -> bool:
        text = word.text
        if not text.startswith("-") or text in ("-", "--"):
            return False
        if self._dialect != "argparse" or text[:2] in self._options or self._meant(text.partition("=")[0]):
            return True
        return not (_NEGATIVE_NUMBER.match(text) or " " in text)

    def _meant(self, written: str) -> list[str]:
        """One name for each option that it may be."""
        if written in self._options:
            return [written]
        is_short = self._dialect == "argparse" and not written.startswith("--")
        if not (self._signature.takes_prefixes or is_short) or not written.strip("-"):
            return []
        return list({self._options[it]: it for it in self._options if it.startswith(written)}.values())

    def _option(self, word: Word) -> bool:
        written, equals, _ = word.text.partition("=")
        span, names = _part(word, 0, len(written)).span, self._meant(written)
        is_short = not written.startswith("--")
        # Only argparse reads `-o=a` as `-o a`.
        if len(names) == 1 and not (equals and len(written) == 2 and self._dialect != "argparse"):
            self._found.options.append((span, names[0], self._options[names[0]]))
            self._take(word, span, names[0], _part(word, len(written) + 1) if equals else None)
            return True
        if is_short and written[:2] in self._options:
            return self._cluster(word)
        if sum(self._options[it].is_certain for it in names) > 1:
            meanings = " or ".join(f"`{it}`" for it in names)
            self._object(f"cannot tell whether `{written}` means {meanings}.", span)
        elif names:
            self.is_sure = False
        elif _OPTION.match(word.text):
            self._unknown_option(written, span)
        elif (_NEGATIVE_NUMBER.match(written) or " " in written) and not word.is_vague:
            self._object(f"takes `{written}` for an option. Put `--` before it.", span)
        return False

    def _cluster(self, word: Word) -> bool:
        """Such as `-vq`, or `-n5`."""
        for at, letter in enumerate(word.text[1:], 2):
            if (parameter := self._options.get(f"-{letter}")) is None:
                if _OPTION.match(word.text) and letter != "-":
                    self._unknown_option(word.text, word.span)
                return False
            self._given.setdefault(parameter, word)
            if parameter.most != 0:
                # Versions of argparse differ on the `=` of `-vo=a`.
                start = at + (self._dialect == "argparse" and word.text[at:].startswith("="))
                self.is_sure &= start == at
                self._take(word, word.span, f"-{letter}", _part(word, start) if word.text[at:] else None)
                break
        return True

    def _unknown_option(self, written: str, span: Span) -> None:
        owners = [name for name, command in self._signature.commands.items() if written in command.options]
        if owners:
            self._object(f"takes `{written}` only after the sub-command `{owners[0]}`.", span)
        elif written in self._outer:
            self._object(f"takes `{written}` only before the sub-command.", span)
        elif meant := closest(
            written, (it for it in self._options if _is_negated(it) == _is_negated(written))
        ):
            self._object(f"has no option `{written}`. Did you mean `{meant}`?", span, meant)
        else:
            self._strangers.setdefault(written, span)

    def _check_strangers(self) -> None:
        """A command that was written for another version of the script is told so once."""
        if self._strangers:
            known = tuple(it.title for it in self._signature.parameters if it.names and not it.ends_parsing)
            names = " or ".join(f"`{it}`" for it in self._strangers)
            where = " after that sub-command" if self._found.commands else ""
            advice = f" It has {listed(known)}." if known else ""
            self._object(f"has no option {names}{where}.{advice}", next(iter(self._strangers.values())))

    def _take(self, word: Word, span: Span, name: str, attached: Word | None) -> None:
        parameter, values = self._options[name], [attached] if attached else []
        self._given.setdefault(parameter, word)
        if not parameter.is_certain:  # Without it, the name may be short for another.
            self.is_sure &= not any(it.startswith(name) for it in self._options if it != name)
        if attached and parameter.most == 0:
            # An older argparse reads `-v=q` as `-vq`.
            self.is_sure &= name.startswith("--") or f"-{attached.text[:1]}" not in self._options
            self._object(f"takes no value for `{name}`.", attached.span)
            return
        while self.rest and len(values) != parameter.most and not (attached and self._dialect == "argparse"):
            is_free = (parameter.takes_any_word or self._dialect == "click") and len(values) < parameter.least
            if not is_free and (self._is_option(self.rest[0]) or self.rest[0].text == "--"):
                break
            self.is_sure &= parameter.is_certain or not self._is_option(self.rest[0])
            values.append(self.rest.pop(0))
            self._is_countable &= not (values[-1].is_vague and parameter.most != 1)
        # click reads only the last value of an option that is given twice.
        self._taken[parameter] = ([] if self._dialect == "click" else self._taken.get(parameter, [])) + values
        if len(values) >= parameter.least:
            return
        if self.rest and _NEGATIVE_NUMBER.match(self.rest[0].text) and not self.rest[0].is_vague:
            value = self.rest.pop(0)
            self._object(
                f"takes `{value.text}` for an option. Write `{parameter.title}={value.text}`.", value.span
            )
        elif self.is_whole and self._is_countable:
            self._object(f"needs {count(parameter.least, 'value')} after `{name}`.", span)
            if self.rest and not self._meant(self.rest[0].text.partition("=")[0]):
                self.rest.pop(0)  # It was meant as that value.

    def _command(self, word: Word) -> Signature | None:
        commands = self._signature.commands
        if command := commands.get(word.text):
            self._found.commands.append((word.span, command))
            return command
        self.is_whole = False
        is_name = word.text[:1].isalnum() and not is_placeholder(word, ["command", "cmd"])
        if is_name and not any(map(_may_be_several, self._values)):
            message = f"has no sub-command `{word.text}`. It takes {listed(tuple(commands))}."
            self._object(message, word.span, closest(word.text, commands))
        return None

    def _check_values(self) -> None:
        for parameter, words in self._taken.items():
            for word in words:
                if wanted := wanted_instead(parameter, word, is_strict=self._dialect == "argparse"):
                    meant = None if parameter.number else closest(word.text, parameter.choices or ())
                    message = f"refuses `{word.text}` for `{parameter.title}`. It takes {wanted}."
                    self._object(message, word.span, meant)

    def _check_exclusive(self) -> None:
        for group in self._signature.exclusive:
            given = [(it, word) for it, word in self._given.items() if it in group and not word.is_optional]
            given = [(it, word) for it, word in given if not is_default(it, self._taken.get(it, [word]))]
            if len(given) > 1:
                self._object(
                    f"refuses `{given[1][0].title}` together with `{given[0][0].title}`.", given[1][1].span
                )

    def _check_positionals(self) -> None:
        if not self.is_whole or not self._is_countable:
            return
        positionals, values = self._signature.positionals, list(self._values)
        spare = len(values) - sum(parameter.least for parameter in positionals)
        shares: dict[Parameter, list[Word]] = {}
        for parameter in positionals:
            extra = max(0, spare if parameter.most is None else min(spare, parameter.most - parameter.least))
            own, values = values[: parameter.least + extra], values[parameter.least + extra :]
            spare -= extra
            shares[parameter] = own
            if len(own) < parameter.least:
                if not any(map(_may_be_several, self._values)):
                    self._object(f"needs the argument `{parameter.label}`.")
                return
        # A placeholder may stand for options, and so may prose that follows a command.
        if values and any(word.is_vague or not word.text.isascii() for word in self._values):
            self.is_whole = False
        elif values:
            self._surplus = values[0]
            self._object(f"does not expect the argument `{values[0].text}`.", values[0].span)
        elif any(map(_may_be_several, self._values)):
            self._given |= {it: own[0]._replace(is_optional=True) for it, own in shares.items() if own}
        else:
            self._given |= {it: own[0] for it, own in shares.items() if own}
            # Parsers differ on how two arguments of no fixed length share the words.
            self._taken |= shares if sum(it.least != it.most for it in positionals) < 2 else {}

    def _check_required(self, chosen: Signature | None) -> None:
        signature = self._signature
        surplus = len(self._values) > len(signature.positionals) and any(
            word.is_vague for word in self._values
        )
        if not self.is_whole or surplus or any(word.is_optional for word in self._values):
            return
        # One that stands after the sub-command is told there.
        later = {word.text.partition("=")[0] for word in self.rest}.difference(
            chosen.options if chosen else ()
        )
        needed = (it for it in signature.parameters if it.is_required and later.isdisjoint(it.names))
        missing = [f"`{it.title}`" for it in needed if it not in self._given]
        missing += [
            " or ".join(f"`{it.title}`" for it in group)
            for group in signature.one_of
            if self._given.keys().isdisjoint(group)
            and not (self._values and not all(it.names for it in group))
        ]
        if signature.needs_command and not chosen:
            missing.append("a sub-command")
        if not missing:
            return
        needs = f"needs {' and '.join(missing)}"
        if self._surplus is None:
            self._object(f"{needs}.")
        else:  # The word was most likely meant as the value of what is missing.
            self._found.objections.pop()
            self._object(
                f"{needs}, and does not expect the argument `{self._surplus.text}`.", self._surplus.span
            )

    def _object(self, message: str, span: Span | None = None, correction: str | None = None) -> None:
        self._found.objections.append(Objection(message, span, correction))


def _is_negated(name: str) -> bool:
    return name.startswith("--no")


def _may_be_several(word: Word) -> bool:
    """The shell makes any number of words of it."""
    return not word.is_quoted and re.search(r"[$*]|\{.*,", word.text) is not None


def _part(word: Word, start: int, end: int | None = None) -> Word:
    span = word.span._replace(column=word.span.column + start)
    if end is not None:
        span = span._replace(end_line=span.line, end_column=word.span.column + end)
    return word._replace(text=word.text[start:end], span=span)
