"""Columns' names as people type them, and finding the column that a name means."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from geoml.data.parsing.units import is_unit, means_no_unit, same_unit

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u00ad"))
_BRACKETED = re.compile(r"(.*[^\s/]) ?/? ?[(\[（]([^(\[（]*)[)\]）]")
_SUFFIXED = re.compile(r"(.+?)(, ?| / | in |[ _/])([^ _]+)")
# Without brackets only these count, so that neither sigma_m nor w_cm gets a unit.
_PLAIN_UNITS = re.compile(r"[kmg]pa|[pk]s[if]|kn|mm|kg|days|deg|pct|%|\w+/\w+", re.IGNORECASE)


def clean(text: str) -> str:
    """Without stray spaces, line breaks and invisible characters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """What two spellings of one word have in common."""
    return unicodedata.normalize("NFKC", clean(text)).casefold()


def in_small_letters(name: str) -> str:
    """With a space where a capital began a word: `curing time` of `CuringTime`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()


def _loose(text: str) -> str:
    return re.sub(r"[\s_]", "", fold(text)).replace("[", "(").replace("]", ")")


@dataclass(frozen=True)
class Header:
    name: str
    unit_below: str | None = None  # from a units row, where "" stands for a dash
    band: str | None = None  # the name above it that spans several columns, such as Output
    short_name: str = ""  # its lowest line, where `name` joins several
    is_label: bool = False  # the file's format says that it holds references or remarks
    is_site: bool = False  # likewise, that it names where each row comes from

    @cached_property
    def _parts(self) -> tuple[str, str | None]:
        if bracketed := _BRACKETED.fullmatch(self.name):
            return bracketed[1], bracketed[2].strip()
        suffixed = _SUFFIXED.fullmatch(self.name[:200])
        if not suffixed or not is_unit(suffixed[3]):
            return self.name, None
        stem, joint, suffix = suffixed.groups()
        ends_compound = joint == "_" and "_" in stem and is_unit(stem.rpartition("_")[2])  # PSI_kN_mm
        ends_compound |= joint == "/" and is_unit(stem)  # kN/mm
        plain = joint not in (" ", "_", "/") or (_PLAIN_UNITS.fullmatch(suffix) and not ends_compound)
        return (stem, suffix) if plain else (self.name, None)

    @property
    def stem(self) -> str:
        """`UCS` of `UCS (kPa)`."""
        return self._parts[0]

    @property
    def qualifier(self) -> str | None:
        """What follows the stem: a unit, or anything else in brackets."""
        return self._parts[1]

    @cached_property
    def unit(self) -> str | None:
        if self.qualifier is None or means_no_unit(self.qualifier):
            return self.unit_below or None
        first_word = re.split("[ ,]", self.qualifier)[0]
        known = is_unit(self.qualifier) or (len(first_word) > 1 and is_unit(first_word))
        if known:
            return self.qualifier
        in_square_brackets = self.name.endswith("]")
        return self.unit_below or (self.qualifier if in_square_brackets else None)

    @property
    def dimensionless(self) -> bool:
        """Stated to have no unit, which is more than having none stated."""
        return not self.unit and (
            self.unit_below == "" or (self.qualifier is not None and means_no_unit(self.qualifier))
        )

    @cached_property
    def loose_name(self) -> str:
        return _loose(self.name)

    @cached_property
    def loose_stem(self) -> str:
        return _loose(self.stem)


def matches(name: str, headers: Sequence[Header], any_unit: bool = False) -> list[int]:
    """The columns that fit `name` best. With `any_unit`, `UCS (kPa)` also finds `UCS (MPa)`."""
    wanted = Header(clean(name))

    def unit_agrees(header: Header) -> bool:
        if wanted.unit and header.unit:
            return any_unit or same_unit(wanted.unit, header.unit)
        return wanted.qualifier is None or (any_unit and (header.qualifier is None or header.dimensionless))

    tests: list[Callable[[Header], bool]] = [
        lambda header: header.name == wanted.name,
        lambda header: header.loose_name == wanted.loose_name and header.name.lower() == wanted.name.lower(),
        lambda header: header.loose_name == wanted.loose_name,
        lambda header: header.stem == wanted.name,
        lambda header: header.loose_stem == wanted.loose_name,
        lambda header: header.stem == wanted.stem and unit_agrees(header),
        lambda header: header.loose_stem == wanted.loose_stem and unit_agrees(header),
    ]
    for test in tests:
        if found := [index for index, header in enumerate(headers) if header.name and test(header)]:
            return found
    if any(header.short_name not in ("", header.name) for header in headers):
        return matches(name, [Header(header.short_name, header.unit_below) for header in headers], any_unit)
    return []


def index_meant(name: str, names: Sequence[str]) -> int | None:
    """Which of `names` this one means, where either may be written short: `slump` and `Slump (in)`."""
    found = matches(name, [Header(other) for other in names])
    found = found or [index for index, other in enumerate(names) if matches(other, [Header(name)])]
    return found[0] if len(found) == 1 else None


class Loosely(str):
    """A name outside any formula, such as `params.x`, which finds its column as the target does."""


def columns_meant(name: str, columns: Collection[str]) -> list[str]:
    """In a curve's formula `LL` finds `LL (%)`, but letter case counts: `a` is not `A (m2)`."""
    if name in columns:
        return [name]
    headers = [Header(column) for column in columns]
    if isinstance(name, Loosely):
        return [headers[index].name for index in matches(name, headers)]
    return [header.name for header in headers if header.stem == name]
