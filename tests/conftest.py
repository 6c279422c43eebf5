import ctypes
import os
import sys

from geoml.engine.threads import ONE_THREAD

# Before numpy loads: as in the product, and so that parallel test workers do not compete.
os.environ.update(ONE_THREAD)

if sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
    # Wine 8 aborts in this function, and shutil copies without it where it is absent.
    vars(sys.modules["_winapi"]).pop("CopyFile2", None)
