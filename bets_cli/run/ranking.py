"""The edge table and the network that is cut from it, written together from one stream."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from bets_cli.delimited import spreadsheet_lines
from bets_cli.run.atomic import atomic_text
from bets_cli.run.folder import EDGES, NETWORK
from bets_cli.run.shards import table_writer

BATCH_ROWS = 250_000
EFFECTS = {-1: "represses", 0: "regulates", 1: "activates"}  # by sign


def write_ranking(folder: Path, batches: Iterator[pa.Table]) -> dict[str, int]:
    """Write the batches, best first and at least one, and count what they hold."""
    first = next(batches)
    edges = ranked = 0
    ends: dict[str, set[str]] = {"regulator": set(), "target": set()}
    with atomic_text(folder / NETWORK) as network, table_writer(folder / EDGES, first.schema) as ranking:
        network.write("\t".join(first.column_names) + "\n")
        for batch in chain([first], batches):
            chosen = batch.filter(batch["significant"])
            ranking.write_table(batch)
            network.write(spreadsheet_lines(chosen))
            edges, ranked = edges + len(chosen), ranked + len(batch)
            for end, names in ends.items():
                names.update(pc.unique(chosen[end]).to_pylist())
    return {"edges": edges, **{f"{end}s": len(names) for end, names in ends.items()}, "ranked_pairs": ranked}
