"""What differs between the systems on which the tests run."""

import os
import shutil

import pytest

IS_WINE = os.name == "nt" and "WINEPREFIX" in os.environ

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs signals, modes, shell scripts or POSIX names")
windows_only = pytest.mark.skipif(os.name != "nt", reason="needs Windows: see `make test-windows`")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def as_vs_code_spells(path):
    return str(path)[0].lower() + str(path)[1:]
