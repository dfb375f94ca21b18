"""Strings that name a skill by its title."""

from collections.abc import Iterator, Mapping

from tree_sitter import Node

from cskill import contract
from cskill.base.diagnostics import Related
from cskill.base.lazy_pattern import lazy_pattern
from cskill.contract.runtime import Runtime
from cskill.languages.javascript.fixes.project import Project
from cskill.languages.javascript.imports.modules import Module
from cskill.languages.javascript.leftovers.places import at
from cskill.languages.javascript.syntax.source import Source, operator, parts

_FINDS_A_SKILL = (b"executeSkill", b"getSkill", b"findSkillFile", b"skillName")
_BETWEEN_QUOTES = lazy_pattern(rb"""(?<=['"`])[^'"`\n]{1,100}(?=['"`])""")


def in_strings(
    project: Project, module: Module, runtime: Runtime, folder_names: Mapping[str, str]
) -> Iterator[Related]:
    finds_skills = any(word in module.data for word in _FINDS_A_SKILL)
    for found in _BETWEEN_QUOTES.finditer(module.data) if folder_names else ():
        written = found[0].decode(errors="replace")
        name = folder_names.get(normal := contract.normalise_name(written))
        if name is None:
            continue
        source = module.scopes().source
        piece = source.root.descendant_for_byte_range(*found.span())
        if piece is None or piece.type != "string_fragment":
            continue
        # Nobody shows a title as the library spells it.
        is_a_name = written == normal and "-" in written
        if is_a_name or (finds_skills and _may_be_a_name(source, piece, project.is_skill_code(module))):
            yield at(
                module, piece, f"The {runtime.name} runtime knows no skill by its title. Write `{name}`."
            )


def _may_be_a_name(source: Source, piece: Node, is_in_a_skill: bool) -> bool:
    """A title is also a text to show, above all in a host."""
    _, holder, around, *_ = source.ancestors(piece)
    if holder.type in ("arguments", "pair"):
        taker = source.text(parts(around if holder.type == "arguments" else holder)[0]).lower()
        return "skill" in taker or (is_in_a_skill and holder.type == "arguments")
    kinds = ("array", "variable_declarator", "ternary_expression", "assignment_pattern")
    return holder.type in kinds or operator(holder) in ("||", "??")
