"""The look that all plots share: sized for a paper's column, and set without global state."""

import io
from collections.abc import Iterable
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from locsem._errors import printable

COLUMN, PAGE = 3.4, 6.9  # inches
FONT = 8
# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9")
GREY = "#999999"
# For users' text, in which $ and _ mean themselves.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": FONT - 1}
_LONGEST = 24


class PaperFigure(Figure):
    def savefig(self, *args: Any, **kwargs: Any) -> None:
        # Publishers refuse matplotlib's default, Type 3 fonts.
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        """A notebook shows other figures only once pyplot has been used."""
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=150)
        return picture.getvalue()


def new_figure(width: float, height: float, panels: int = 1) -> tuple[Figure, Any]:
    figure = PaperFigure((width, height), dpi=200, layout="constrained")
    for axes in (row := figure.subplots(1, panels, squeeze=False)[0]):
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=FONT - 1, length=2, width=0.6)
        axes.spines[:].set_linewidth(0.6)
    return figure, row


def label(axes: Any, x: str, y: str = "") -> None:
    axes.set_xlabel(x, **PLAIN | {"fontsize": FONT})
    axes.set_ylabel(y, **PLAIN | {"fontsize": FONT})


def short(names: Iterable[object]) -> list[str]:
    texts = (printable(" ".join(str(name).split())) for name in names)
    return [text if len(text) <= _LONGEST else text[: _LONGEST - 1].rstrip(", ") + "…" for text in texts]


def legend(axes: Any, texts: Iterable[str], columns: int) -> None:
    """Of the lines, below the axes. The texts are set afterwards, as a leading _ would hide one."""
    lines = axes.get_lines()
    box = axes.figure.legend(
        lines, ["."] * len(lines), loc="outside lower center", ncols=columns, frameon=False, fontsize=FONT - 1
    )
    for place, text in zip(box.get_texts(), texts, strict=True):
        place.set(text=text, **PLAIN)
