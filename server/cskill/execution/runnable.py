"""What can be run. Its `Harness` does all that is the same for every run."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from cskill.contract.runtime import ANY
from cskill.execution.outcome import Ending, Failure, RanOn, RunOutcome
from cskill.execution.processes.channel import Params

if TYPE_CHECKING:
    from cskill.execution.harness import Harness


class Runnable(ABC):
    engine: RanOn = "builtin"
    runtime: str = ANY.name

    def __init__(self, harness: "Harness") -> None:
        """Starts nothing. Raises `UsageError` if the request cannot be met."""
        self.harness = harness

    @abstractmethod
    async def perform(self) -> Ending:
        """Gets each process from the harness. It is cancelled if the run ends first."""

    @property
    def is_setting_up(self) -> bool:
        """A crash or a time-out is then the set-up's."""
        return False

    def failure_of(self, report: Params) -> Failure:
        """For what the confinement refused. The report has the stack, if the process could tell it."""
        return Failure(report["phase"], report["message"])

    def completed(self, outcome: RunOutcome) -> RunOutcome:
        """Adds what only it knows, once every process is gone."""
        return outcome
