r"""The labels of `dataset.labels`, such as `\sigma'_{v0}` or `q_u`.

A label travels as plain text, `σ'_v0`. An output that can lower and raise letters finds the labels' own
words again in what it writes, so that any other text with an underscore stays as it was typed.
"""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

SUBSCRIPT = "_"
SUPERSCRIPT = "^"
_SCRIPT = re.compile(r"([_^])(?:\{((?:[^\W_]|[,.'′+\-/*])+)\}|(-?[^\W_]+))")


class Span(NamedTuple):
    text: str
    script: str = ""  # SUBSCRIPT, SUPERSCRIPT, or "" on the line


def plain(label: str) -> str:
    return "".join(span.script + span.text for span in _spans(label))


def _spans(label: str) -> list[Span]:
    text = re.sub(r"\$([^$]+)\$", r"\1", " ".join(label.split()))  # as LaTeX's users write it
    text = _with_greek(text)
    spans = []
    position = 0
    for match in _SCRIPT.finditer(text):
        spans += [Span(text[position : match.start()]), Span(match[2] or match[3], match[1])]
        position = match.end()
    return [span for span in (*spans, Span(text[position:])) if span.text]


def _with_greek(text: str) -> str:
    return re.sub(r"\\(?:var)?([A-Za-z]+)", _greek, text)


def _greek(command: re.Match[str]) -> str:
    case = "CAPITAL" if command[1][0].isupper() else "SMALL"
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {command[1].upper().replace('LAMBDA', 'LAMDA')}")
    except KeyError:
        return command[0]


class Symbols:
    """The words of some labels that have a subscript or a superscript."""

    def __init__(self, labels: Iterable[str | None] = ()) -> None:
        words = (word for label in labels if label for word in label.replace("$", "").split())
        self._spans = {plain(word): _spans(word) for word in words if _SCRIPT.search(_with_greek(word))}
        self.words = sorted(self._spans, key=len, reverse=True)
        self._pattern = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, self.words))})(?!\w)")

    def __bool__(self) -> bool:
        return bool(self._spans)

    def spans(self, text: str) -> list[Span]:
        pieces = self._pattern.split(text) if self else [text]
        return [span for piece in pieces if piece for span in self._spans.get(piece, [Span(piece)])]
