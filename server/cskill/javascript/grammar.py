"""tree-sitter's JavaScript grammar."""

from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType

from tree_sitter import Language

_PACKAGE = "tree_sitter_javascript"


def _binding() -> ModuleType:
    """The package's `__init__` imports `importlib.resources`, which costs a sixth of checking one skill."""
    package = find_spec(_PACKAGE)
    spec = package and PathFinder.find_spec(f"{_PACKAGE}._binding", package.submodule_search_locations)
    if spec is None or spec.loader is None:
        return import_module(_PACKAGE)
    binding = module_from_spec(spec)
    spec.loader.exec_module(binding)
    return binding


LANGUAGE = Language(_binding().language())
