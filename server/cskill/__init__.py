"""Check, generate and run Code Skills. Only the names in `__all__` are public."""

__version__ = "0.1.0"
__all__ = [
    "Message",
    "Model",
    "ModelError",
    "Outcome",
    "Preparation",
    "RecursiveSkilledAgent",
    "Reply",
    "SkillError",
    "__version__",
]

# Every command imports this module, so the names load on first use, and even `typing` is avoided.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from cskill.api import Outcome, Preparation, RecursiveSkilledAgent, SkillError
    from cskill.llm.model import Message, Model, ModelError, Reply
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'cskill' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("cskill.api"), name)

    def __dir__() -> list[str]:
        return __all__


del TYPE_CHECKING
