"""The `report` part of a spec."""

from typing import Annotated

from pydantic import AfterValidator, Field

from geoml.settings import OneOrMore, Settings

FONT_SIZE = 7.5


def _colour(name: str) -> str:
    from matplotlib.colors import is_color_like, to_hex  # slow to import, and seldom needed here

    if not is_color_like(name):
        raise ValueError(f'{name} is not a colour. Give a name such as navy, or "#0072B2" in quotes')
    return to_hex(name).upper()


class ReportSettings(Settings):
    font: str | None = Field(None, min_length=1, description="The figures' font. Default: DejaVu Sans.")
    font_size: float = Field(
        FONT_SIZE,
        ge=5,
        le=12,
        description="The size of the axes' labels, in points. Other text is scaled with it.",
    )
    column_width: float = Field(88.9, ge=70, le=200, description="The width of a narrow figure, in mm.")
    page_width: float = Field(182.88, ge=120, le=300, description="The width of a wide figure, in mm.")
    dpi: int = Field(
        300,
        ge=72,
        le=1200,
        description="The resolution of PNG and TIFF files, and of dense scatter plots in PDF.",
    )
    colours: OneOrMore[Annotated[str, AfterValidator(_colour)]] = Field(
        (), description="The models' colours, the selected model's first, such as `[black, \"#D55E00\"]`."
    )
    titles: bool = Field(True, description="Write each figure's title into it.")
    footnotes: bool | None = Field(
        None,
        description="Write footnotes into the figures instead of their captions. Default: the same as "
        "`titles`.",
    )
    letters: bool = Field(True, description="Mark the panels of a figure (a), (b) and so on.")

    @property
    def has_footnotes(self) -> bool:
        return self.titles if self.footnotes is None else self.footnotes
