import ctypes
import os
import sys
from contextlib import suppress

import pytest

from geoml.engine.threads import ONE_THREAD

# Before numpy loads: as in the product, and so that parallel test workers do not compete.
os.environ.update(ONE_THREAD)

if sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
    # Wine 8 aborts in this function, and shutil copies without it where it is absent.
    vars(sys.modules["_winapi"]).pop("CopyFile2", None)


@pytest.fixture
def link():
    """Makes a symbolic link, or skips the test."""

    def make(path, target):
        with suppress(OSError):
            path.symlink_to(target)
        if not path.is_symlink():
            pytest.skip("symbolic links need a privilege on Windows, and Wine makes none")

    return make
