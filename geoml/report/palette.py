"""Colours that readers with any common colour blindness can tell apart."""

from geoml.report.appearance import appearance

# Okabe and Ito's set, then some of Paul Tol's.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#332288", "#999933", "#882255", "#44AA99", "#6B4C2A", "#AA4499",
)  # fmt: skip
INK = "#1F2933"
MUTED = "#66727F"
FAINT = "#B4BCC5"
STEEL = "#4F7391"  # the data, before any model
RULE = "#E3E7EB"
WARNING = "#A3400A"


def palette() -> tuple[str, ...]:
    """Those of `report.colours`, and then the usual ones."""
    return tuple(dict.fromkeys([*appearance().settings.colours, *PALETTE]))


def colour(index: int) -> str:
    colours = palette()
    return colours[index % len(colours)]


def tint(full: str, strength: float) -> str:
    """Between white, at 0, and the full colour, at 1."""
    channels = [round(255 + strength * (channel - 255)) for channel in bytes.fromhex(full[1:])]
    return "#" + bytes(channels).hex().upper()
