"""Any text as LaTeX that prints it as typed."""

import re
import unicodedata

from geoml.formula import Formula, to_latex
from geoml.formula.tree import Name

_ESCAPES = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    # After the end of a table's row, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "∆": r"$\Delta$",
    "ϕ": r"$\phi$",
}
_SCRIPTS = {"<sub>": r"\textsubscript", "<super>": r"\textsuperscript"}


def escaped(text: str) -> str:
    written = "".join(map(_character, unicodedata.normalize("NFC", text)))
    return re.sub(r"([-,])(?=\1)", r"\1{}", written)  # -- and ,, are ligatures


def _character(character: str) -> str:
    if not character.isprintable():
        return " "
    if character in _ESCAPES or character.isascii():
        return _ESCAPES.get(character, character)
    kind, _, code = unicodedata.decomposition(character).partition(" ")
    if kind in _SCRIPTS and " " not in code:
        return f"{_SCRIPTS[kind]}{{{_character(chr(int(code, 16)))}}}"
    maths = to_latex(Formula(Name(character)))
    has_command = character not in maths
    return f"${maths}$" if has_command else character


def declarations(document: str) -> list[str]:
    """The lines of a preamble that let pdfLaTeX compile every character of the document."""
    others = sorted({character for character in document if not character.isascii()})
    if not others:
        return []
    return [
        "% pdfLaTeX prints the code of a character that it lacks; XeLaTeX takes any font.",
        r"\newcommand{\orcode}[2]{\ifPDFTeX\ifcsname u8:\detokenize{#1}\endcsname\else",
        r"  \DeclareUnicodeCharacter{#2}{[U+#2]}\fi\fi}",
        *(rf"\orcode{{{character}}}{{{ord(character):04X}}}" for character in others),
    ]
