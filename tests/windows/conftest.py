import ctypes
import os
import string

import pytest

from tests.support.systems import IS_WINE, as_vs_code_spells

_REMOVE_DEFINITION = 2


@pytest.fixture
def root(tmp_path):
    (tmp_path / "My Project é").mkdir()
    return tmp_path / "My Project é"


@pytest.fixture(params=["small drive letter", "capitals", "short name", "other drive"])
def way(request, root):
    """Each of the other ways in which Windows lets the root be named."""
    kernel = ctypes.windll.kernel32
    if request.param == "small drive letter":
        yield as_vs_code_spells(root)
    elif request.param == "capitals":
        yield str(root).upper()
    elif request.param == "short name":
        short = ctypes.create_unicode_buffer(1000)
        kernel.GetShortPathNameW(str(root), short, len(short))
        if "~" not in short.value:
            pytest.skip("this disk keeps no short names")
        yield short.value
    elif IS_WINE:
        yield f"W:\\drive_c{str(root)[2:]}"  # Wine has no `subst`, so wine.sh makes this drive.
    else:
        drive = next(f"{it}:" for it in string.ascii_uppercase[12:] if not os.path.exists(f"{it}:\\"))
        assert kernel.DefineDosDeviceW(0, drive, str(root.parent))  # What `subst` does.
        yield f"{drive}\\{root.name}"
        kernel.DefineDosDeviceW(_REMOVE_DEFINITION, drive, None)
