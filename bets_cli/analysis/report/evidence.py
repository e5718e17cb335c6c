"""How far to trust the network: the tuning surface, the null, and what other cutoffs would give."""

from typing import Any

import numpy as np

from bets_cli.analysis.report.chart import Axis, Chart, count_axis
from bets_cli.analysis.results import Results
from bets_cli.run.folder import FDR_CURVE, TUNING

FDR_GRID = np.arange(201) / 200
FDR_LEVELS = (0.05, 0.1, 0.2, 0.5)
HEAVY_TAIL = 30  # the best score over a typical one, past which a linear axis shows nothing


def tuning_surface(results: Results) -> dict[str, Any] | None:
    grid = results.optional_table(TUNING)
    if grid is None:
        return None
    errors = grid.pivot_table("mse", "l1_ratio", "alpha", aggfunc="min").sort_index(ascending=False)
    if errors.empty:
        return None
    # Shaded by rank, as one bad corner would leave all other cells alike.
    shade = 1 - errors.stack().rank(pct=True).unstack().fillna(1)
    chosen = results.summary.get("alpha"), results.summary.get("l1_ratio")
    rows = {
        row: [(errors.at[row, column], shade.at[row, column], (column, row) == chosen) for column in errors]
        for row in errors.index
    }
    return {"alphas": list(errors.columns), "rows": rows}


def real_against_null(results: Results) -> Chart | None:
    curve = results.optional_table(FDR_CURVE)
    if curve is None:
        return None
    curve = curve[np.isfinite(curve["threshold"])]
    if len(curve) < 2:
        return None
    scores = curve["threshold"].to_numpy()
    typical = np.median(scores)
    if typical > 0 and scores.max() > HEAVY_TAIL * typical and scores.max() > 1:
        across = Axis("Score", max(scores.min(), typical / 100), scores.max(), log=True)
    else:
        across = Axis("Score", scores.min(), scores.max())
    most = max(curve["real"].max(), curve["null"].max())
    chart = Chart("Real against null scores", across, count_axis("Pairs at or above it", most))
    chart.add_line(scores, curve["null"], "null", "edge-free copies")
    chart.add_line(scores, curve["real"], "real", "your data")
    threshold = results.summary.get("threshold")
    if threshold is not None:
        chart.mark_cutoff(threshold, f"cutoff {threshold:.3g}")
    return chart


def edges_against_fdr(results: Results) -> dict[str, Any] | None:
    fdr = results.summary.get("fdr")
    if fdr is None:
        return None
    grid = np.union1d(FDR_GRID, [fdr])
    passing = np.zeros(len(grid), dtype=np.int64)
    for batch in results.ranking(["q_value"]):
        passing += np.searchsorted(np.sort(batch["q_value"].to_numpy()), grid, side="right")
    if not passing[-1]:
        return None
    chart = Chart("Edges against FDR", Axis("False discovery rate", 0, 1), count_axis("Edges", passing[-1]))
    chart.add_line(np.repeat(grid, 2)[1:], np.repeat(passing, 2)[:-1], "real")
    chart.mark_cutoff(fdr, f"FDR {fdr:g}")
    return {"chart": chart, "levels": {level: int(passing[grid == level][0]) for level in FDR_LEVELS}}
