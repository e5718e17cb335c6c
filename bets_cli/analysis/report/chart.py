"""Data to the coordinates of a small chart, which the `chart` macro of the templates draws."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

WIDTH, HEIGHT = 500, 290
LEFT, RIGHT, TOP, BOTTOM = 64, 484, 24, 244
MAX_TICKS = 6


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    log: bool = False
    whole: bool = False  # only whole numbers make sense as ticks

    def place(self, values: ArrayLike, start: float, end: float) -> np.ndarray:
        """Where values fall between two coordinates; those out of range, at the nearer end."""
        scale = np.log10 if self.log else np.asarray
        inside = np.clip(values, self.low, self.high)
        return np.interp(scale(inside), scale([self.low, self.high]), [start, end]).round(1)

    def ticks(self) -> np.ndarray:
        if self.log:
            powers = np.arange(np.ceil(np.log10(self.low)), np.floor(np.log10(self.high)) + 1)
            return 10 ** powers[:: 1 + len(powers) // (MAX_TICKS + 2)]
        least = max((self.high - self.low) / MAX_TICKS, self.whole) or 1.0
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
        step = steps[steps >= least][0]
        return np.arange(np.ceil(self.low / step), np.floor(self.high / step + 1e-9) + 1) * step + 0.0


def count_axis(title: str, most: float) -> Axis:
    """A logarithmic axis for counts, on which 0 lies at the bottom."""
    return Axis(title, 0.5, max(most, 8) * 1.5, log=True)


def points(x: np.ndarray, y: np.ndarray) -> str:
    return " ".join(f"{a:g},{b:g}" for a, b in dict.fromkeys(zip(x, y, strict=True)))


def number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.3g}".replace("e+0", "e")


@dataclass
class Chart:
    description: str
    x: Axis
    y: Axis
    lines: list[dict[str, Any]] = field(default_factory=list)
    bars: list[dict[str, Any]] = field(default_factory=list)
    cutoff: dict[str, Any] | None = None

    size = (WIDTH, HEIGHT)
    frame = (LEFT, RIGHT, TOP, BOTTOM)

    def across(self, values: ArrayLike) -> np.ndarray:
        return self.x.place(values, LEFT, RIGHT)

    def up(self, values: ArrayLike) -> np.ndarray:
        return self.y.place(values, BOTTOM, TOP)

    @property
    def x_ticks(self) -> list[tuple[np.ndarray, str]]:
        return [(self.across(tick), number(tick)) for tick in self.x.ticks()]

    @property
    def y_ticks(self) -> list[tuple[np.ndarray, str]]:
        return [(self.up(tick), number(tick)) for tick in self.y.ticks()]

    def add_line(self, x: ArrayLike, y: ArrayLike, style: str, label: str = "") -> None:
        self.lines.append({"points": points(self.across(x), self.up(y)), "style": style, "label": label})

    def add_bar(self, start: float, end: float, height: float, label: str) -> None:
        left, right, top = self.across(start), self.across(end), self.up(height)
        self.bars.append({"x": left, "y": top, "width": right - left, "height": BOTTOM - top, "label": label})

    def mark_cutoff(self, x: float, label: str) -> None:
        self.cutoff = {"x": self.across(x), "label": label}
