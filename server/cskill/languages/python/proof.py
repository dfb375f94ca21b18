"""Decides which faults of a Python skill are errors.

An error needs proof that its line runs, that nothing catches it, and that all that ran before it is inert.
"""

import ast
import os
from functools import cached_property

from cskill.languages.loading import Fault
from cskill.languages.python.graph import PythonGraph, Suspect, unproven
from cskill.languages.python.inert import InertCode
from cskill.languages.python.modules import line_of
from cskill.languages.python.names import may_be_bound, name_faults, statement_that_runs


class Proof:
    def __init__(self, graph: PythonGraph) -> None:
        self._graph = graph
        self._suspects = [it for it in graph.suspects if not graph.seems_supplied(it.fault)]
        self.risks: list[Fault] = []
        """The faults of lines that loading may not run."""
        moments: dict[ast.AST | None, int] = {step: number for number, step in enumerate(graph.steps, 1)}
        for module in graph.modules.values():
            for fault, node in name_faults(graph, module):
                statement = statement_that_runs(module, node)
                if graph.seems_supplied(fault):
                    continue
                if statement is None or statement not in moments:
                    self.risks.append(fault._replace(severity="warning"))
                elif isinstance(node, ast.Name) and may_be_bound(module, node.id, statement):
                    message = f"`{node.id}` may be unbound here, and loading would then raise."
                    self._suspects.append(
                        Suspect(unproven(fault._replace(message=message), "it depends on what ran"), -1)
                    )
                else:
                    self._suspects.append(Suspect(fault, moments[statement], node))

    @property
    def faults(self) -> list[Fault]:
        """Of the lines that loading runs."""
        return [self.judged(it.fault, it.moment) for it in self._suspects]

    def judged(self, fault: Fault, moment: int) -> Fault:
        if (
            moment < 0
            or fault.severity
            or fault.is_unproved
            or fault.rule in ("uninstalled-dependency", "limit-exceeded")
        ):
            return fault
        since, reason = self._first_doubt
        return unproven(fault, reason) if since <= moment else fault

    @cached_property
    def _first_doubt(self) -> tuple[int, str]:
        graph = self._graph
        inert = InertCode(graph.modules.values(), {it.node for it in self._suspects})
        first = min(graph.doubts.items(), default=(len(graph.steps) + 1, ""))
        for moment, (statement, module) in zip(range(1, first[0]), graph.steps.items(), strict=False):
            if found := inert.first_doubt(module, statement):
                place = f"line {line_of(found[1])} of `{os.path.basename(found[0].path)}`"
                return moment, f"check cannot tell what {place} does"
        return first
