"""Commands that are printed for the user to paste into a shell."""

import re
import shlex
import sys
from pathlib import Path


def quoted(path: Path) -> str:
    """The path as one word of a command line."""
    text = str(path)
    if sys.platform != "win32":
        return shlex.quote(text)
    # Double quotes suit cmd, PowerShell and Git Bash alike. The last needs them around a backslash.
    return text if re.fullmatch(r"[\w.-]+", text) else f'"{text}"'
