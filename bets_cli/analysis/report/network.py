"""What the report says of the network: its edges, its degrees and its top regulators."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bets_cli.analysis.pairs import positions
from bets_cli.analysis.report.chart import Axis, Chart
from bets_cli.analysis.report.samples import profile
from bets_cli.analysis.results import Results

MIN_TABLE_ROWS = 1000  # the top of the ranking is listed, significant or not
MAX_TABLE_ROWS = 100_000
HYPOTHESES = 100  # the pairs that stand in for a network that is empty
REGULATORS_LISTED = 10
TARGETS_NAMED = 4
MAX_BARS = 40
NUMBERS = ("lag", "coefficient", "frequency", "score", "q_value")


def table_rows(results: Results) -> pd.DataFrame:
    """The significant edges and the top of the ranking, with their `rank`, and genes as positions."""
    names = ["regulator", "target", "sign", "significant", *NUMBERS]
    parts, ranked, wanted = [], 0, min(results.summary["edges"], MAX_TABLE_ROWS)
    for batch in results.ranking([name for name in names if name in results.schema.names]):
        rank = ranked + 1 + np.arange(len(batch))
        significant = batch["significant"].to_numpy()
        parts.append(batch.append_column("rank", [rank]).filter(significant | (rank <= MIN_TABLE_ROWS)))
        ranked, wanted = ranked + len(batch), wanted - significant.sum()
        if wanted <= 0 and ranked >= MIN_TABLE_ROWS:
            break
    table = pa.concat_tables(parts).slice(0, MAX_TABLE_ROWS)
    ends = {end: positions(table[end], results.genes) for end in ("regulator", "target")}
    return table.drop_columns(list(ends)).to_pandas().assign(**ends)


def table_content(results: Results, rows: pd.DataFrame, labels: pd.Index) -> dict[str, Any]:
    """Columns for the page's script. One that the method leaves empty is left out."""
    used, index = np.unique(rows[["regulator", "target"]].to_numpy(), return_inverse=True)
    regulator, target = index.reshape(-1, 2).T
    columns = {"regulator": regulator.tolist(), "target": target.tolist()}
    columns |= {name: rows[name].astype(int).tolist() for name in ("rank", "sign", "significant")}
    for name in NUMBERS:
        if name in rows and (name == "q_value" or rows[name].any()) and rows[name].count():
            columns[name] = [_rounded(value) for value in rows[name].tolist()]
    return {
        "rows": len(rows),
        "significant": int(rows["significant"].sum()),
        "last_hypothesis": min(MIN_TABLE_ROWS, len(rows)),
        "data": {"labels": list(labels[used]), "genes": list(results.genes[used]), "columns": columns},
    }


def _rounded(value: float) -> float | None:
    if not abs(value) < float("inf"):
        return None
    return value if isinstance(value, int) else float(f"{value:.4g}")


class Degrees:
    """Each gene's edges in the network or, if that is empty, among the top of the ranking."""

    def __init__(self, results: Results, rows: pd.DataFrame) -> None:
        genes = results.genes
        self.hypotheses = 0 if results.summary["edges"] else min(HYPOTHESES, len(genes), len(rows))
        self.by_sign = np.zeros((len(genes), 3), dtype=np.int64)  # edges out, by sign + 1
        self.incoming = np.zeros(len(genes), dtype=np.int64)
        for batch in results.chosen(["regulator", "target", "sign"], top=self.hypotheses or None):
            np.add.at(self.by_sign, (positions(batch["regulator"], genes), batch["sign"].to_numpy() + 1), 1)
            np.add.at(self.incoming, positions(batch["target"], genes), 1)
        self.outgoing = self.by_sign.sum(axis=1)
        self.repressing, _, self.activating = self.by_sign.sum(axis=0).tolist()
        self.regulators = np.count_nonzero(self.outgoing)
        self.targets = np.count_nonzero(self.incoming)

    def charts(self) -> list[dict[str, Any]]:
        return [
            _histogram(self.outgoing, "Targets of a regulator (out-degree)", "Regulators"),
            _histogram(self.incoming, "Regulators of a target (in-degree)", "Targets"),
        ]


def _histogram(degrees: np.ndarray, title: str, unit: str) -> dict[str, Any]:
    degrees = degrees[degrees > 0]
    most = int(degrees.max())
    if most > MAX_BARS:  # hubs: bins that double, on a logarithmic axis
        starts = 2 ** np.arange(most.bit_length() + 1)
        bounds, across = starts.astype(np.float64), Axis(title, 1, starts[-1], log=True)
    else:
        starts = np.arange(1, max(most, 5) + 2)
        bounds, across = starts.astype(np.float64) - 0.5, Axis(title, 0.5, starts[-1] - 0.5, whole=True)
    counts, _ = np.histogram(degrees, starts)
    chart = Chart(title, across, Axis(unit, 0, counts.max() * 1.08, whole=True))
    for bar in np.flatnonzero(counts):
        span = " to ".join(dict.fromkeys(f"{end:,}" for end in (starts[bar], starts[bar + 1] - 1)))
        chart.add_bar(bounds[bar], bounds[bar + 1], counts[bar], f"{unit} with {span}: {counts[bar]:,}")
    return {"chart": chart, "median": float(np.median(degrees)), "most": most}


def top_regulators(
    results: Results, degrees: Degrees, rows: pd.DataFrame, labels: pd.Index
) -> list[dict[str, Any]]:
    counted = rows.head(degrees.hypotheses) if degrees.hypotheses else rows[rows["significant"]]
    best_rank = counted.groupby("regulator")["rank"].min().reindex(range(len(labels)), fill_value=np.inf)
    leaders = np.lexsort((best_rank, -degrees.outgoing))[: min(REGULATORS_LISTED, degrees.regulators)]
    return [
        {
            "label": labels[gene],
            "targets": int(degrees.outgoing[gene]),
            "by_sign": degrees.by_sign[gene].tolist(),
            "strongest": list(labels[counted["target"][counted["regulator"] == gene].head(TARGETS_NAMED)]),
            "profile": profile(results.data.course, gene),
        }
        for gene in leaders
    ]
