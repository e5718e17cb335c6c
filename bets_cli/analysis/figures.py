"""Figures saved as PNG, SVG or PDF, all in one style."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bets_cli.errors import InputError
from bets_cli.run.atomic import atomic_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
ACTIVATING, REPRESSING, ACCENT, GREY, INK = "#c8501e", "#2166ac", "#1f8a80", "#9aa5b1", "#1d2733"
STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # a name with dollar signs stays a name
    "svg.fonttype": "none",  # text stays editable
    "pdf.fonttype": 42,
}


def figure_format(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"{path} names no figure format. End it in .png, .svg or .pdf.")
    return kind


@contextmanager
def figure(path: Path, inches: tuple[float, float]) -> Iterator["Figure"]:
    """A matplotlib figure to draw on, saved in the format that the path's suffix names."""
    kind = figure_format(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(STYLE):
        drawn = Figure(figsize=inches, layout="constrained")
        yield drawn
        with atomic_path(path) as temporary:
            drawn.savefig(temporary, format=kind, dpi=160)
