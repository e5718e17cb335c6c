"""One edge over time: as measured, and with the target's other influences taken out."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bets_cli.analysis.figures import ACCENT, ACTIVATING, INK, REPRESSING, figure
from bets_cli.analysis.results import Results
from bets_cli.data.design import response_points
from bets_cli.data.stimulus import stimulus_columns
from bets_cli.data.timecourse import TimeCourse
from bets_cli.errors import InputError
from bets_cli.run.ranking import EFFECTS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CONDITIONS_DRAWN = 4
ROWS_A_REGULATOR = 4  # with fewer, the other regulators would explain anything


@dataclass(frozen=True)
class EdgeFit:
    points: pd.DataFrame  # condition, series, time, regulator, target; where fitted, cause and residual
    lag: int
    others: list[str]
    raw_slope: float
    conditional_slope: float
    verdict: str  # what the run says of the edge

    @property
    def given(self) -> str:
        count = len(self.others)
        return f"its own past and {count} other regulator{'s' * (count != 1)}" if count else "its own past"


def fit_edge(results: Results, regulator: str, target: str, lag: int | None = None) -> EdgeFit:
    """Refit the target by least squares on this regulator and its others, its own past and the stimulus.

    The others are its significant regulators, and any that rank above this one. The residual is the
    target less all that is not this regulator's part.
    """
    if regulator == target:
        raise InputError(f"The regulator and the target are both {target}. Name two different genes.")
    batches = results.ranking(["regulator", "target", "sign", "lag", "q_value", "significant"])
    ranked = pa.concat_tables(
        batch.filter(pc.equal(batch["target"], target)) for batch in batches
    ).to_pandas()
    is_edge = ranked["regulator"] == regulator
    edge = ranked[is_edge].iloc[0] if is_edge.any() else None
    if lag is None:
        lag = 1 if edge is None else int(edge["lag"])
    others = ranked[
        ~is_edge & (ranked["significant"] | (ranked.index < np.flatnonzero(is_edge).max(initial=0)))
    ]

    course, column = results.data.course, results.genes.get_loc
    own_lags = range(1, max(results.settings["lag"], 1) + 1)
    depth = max([lag, *own_lags, *others["lag"]])
    values, rows = course.stacked(), response_points(course, depth)
    given = [np.ones(len(rows)), *(values[rows - k, column(target)] for k in own_lags)]
    if len(rows) < len(given) + 2:
        raise InputError(f"The series are too short to fit this edge at lag {depth}.")
    given += list(stimulus_columns(course, depth).T)
    others = others.head(max(len(rows) - len(given), 0) // ROWS_A_REGULATOR)
    given += [
        values[rows - k, column(name)] for name, k in zip(others["regulator"], others["lag"], strict=True)
    ]
    cause, effect = values[rows - lag, column(regulator)], values[rows, column(target)]
    weights = np.linalg.lstsq(np.column_stack([cause, *given]), effect)[0]
    residual = effect - np.column_stack(given) @ weights[1:]

    points = _samples(course).assign(regulator=values[:, column(regulator)], target=values[:, column(target)])
    points.loc[rows, ["cause", "residual"]] = np.column_stack([cause, residual - residual.mean()])
    return EdgeFit(
        points, lag, list(others["regulator"]), _slope(cause, effect), float(weights[0]), _verdict(edge)
    )


def _samples(course: TimeCourse) -> pd.DataFrame:
    rows = [(series.condition, series.name, time) for series in course.series for time in series.times]
    return pd.DataFrame(rows, columns=["condition", "series", "time"])


def _slope(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.linalg.lstsq(np.column_stack([x - x.mean()]), y)[0][0])


def _verdict(edge: pd.Series | None) -> str:
    if edge is None:
        return "not in the run's ranking"
    q_value = f", q = {edge['q_value']:.2g}" if pd.notna(edge["q_value"]) else ""
    doubt = "" if edge["significant"] else ", not significant"
    return f"{EFFECTS[edge['sign']]} at lag {edge['lag']}{q_value}{doubt}"


def default_path(run: Path, regulator: str, target: str) -> Path:
    name = re.sub(r"[^\w.-]", "_", f"{regulator[:100]}_{target[:100]}")
    return run / "plots" / f"{name}.png"


def draw_edge(fit: EdgeFit, regulator: str, target: str, time_unit: str | None, path: Path) -> None:
    """Two rows, raw and conditional: a panel over time for each condition, and then a scatter."""
    points = fit.points
    movement = points.groupby("condition", sort=False)["regulator"].std()
    conditions = [name for name in movement.index if name in movement.nlargest(CONDITIONS_DRAWN).index]
    measures = points[["regulator", "target", "residual"]]
    scaled = points.assign(**(measures - measures.mean()) / measures.std().replace(0, 1))
    rows = [
        ("target", target, "As measured", fit.raw_slope),
        ("residual", f"{target} residual", f"{target} given {fit.given}", fit.conditional_slope),
    ]
    with figure(path, (3.4 * max(len(conditions), 1.5) + 3.4, 6.4)) as drawn:
        drawn.suptitle(f"{regulator} → {target}: {fit.verdict}", fontweight="bold", fontsize="large")
        for part, (measure, name, title, slope) in zip(
            drawn.subfigures(2, 1, squeeze=False).flat, rows, strict=True
        ):
            part.suptitle(title, x=0.01, ha="left", fontweight="bold")
            widths = [max(1.5 / len(conditions), 1)] * len(conditions) + [1]
            *panels, scatter = part.subplots(1, len(widths), width_ratios=widths)
            for panel, condition in zip(panels, conditions, strict=True):
                shown = scaled[scaled["condition"] == condition]
                _courses(panel, shown, "regulator", INK)
                _courses(panel, shown, measure, ACCENT)
                panel.set(xlabel=f"Time ({time_unit})" if time_unit else "Time")
                panel.set_title(condition if len(movement) > 1 else "")
            for panel in panels[1:]:
                panel.sharey(panels[0])
            panels[0].set_ylabel("Standardised expression")
            panels[0].legend([line for line in panels[0].lines if line.get_gid()], [regulator, name], ncols=2)
            _scatter(scatter, points.dropna(), measure, slope)
            earlier = f", {fit.lag} time point{'s' * (fit.lag > 1)} earlier" if fit.lag else ""
            scatter.set(xlabel=regulator + earlier, ylabel=name)


def _courses(panel: "Axes", points: pd.DataFrame, measure: str, colour: str) -> None:
    for _, series in points.groupby("series"):
        panel.plot(series["time"], series[measure], color=colour, linewidth=0.6, alpha=0.3)
    panel.plot(points.groupby("time")[measure].mean(), color=colour, linewidth=2, gid=f"mean-{measure}")


def _scatter(panel: "Axes", points: pd.DataFrame, measure: str, slope: float) -> None:
    x, y = points["cause"], points[measure]
    ends = np.array([x.min(), x.max()])
    panel.scatter(x, y, s=10, color=ACCENT, alpha=0.6, linewidths=0)
    panel.plot(ends, y.mean() + slope * (ends - x.mean()), color=ACTIVATING if slope > 0 else REPRESSING)
    panel.set_title(f"slope {slope:+.3g}")
