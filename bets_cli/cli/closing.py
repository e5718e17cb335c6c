"""What a command says when it ends: what was found and where it is, or what to type next."""

import json
import shlex
import textwrap
from itertools import islice
from pathlib import Path

import pyarrow.parquet as pq

from bets_cli.run.folder import EDGES, NETWORK, REPORT, SUMMARY, RunFolder
from bets_cli.run.ranking import EFFECTS
from bets_cli.run.status import run_status

EDGES_SHOWN = 10


def next_step(folder: RunFolder) -> str:
    command = run_status(folder)["next"]
    return f"Next: {command}" if command else closing_summary(folder.path)


def closing_summary(run: Path) -> str:
    summary = json.loads((run / SUMMARY).read_bytes())
    edges, fdr = summary["edges"], summary["fdr"]
    found = f"{edges:,} edge{'s' * (edges != 1)} at FDR {fdr:g} among {summary['genes']:,} genes"
    if edges:
        found += f", from {summary['regulators']:,} regulator{'s' * (summary['regulators'] != 1)}"
    remarks = [summary["stimulus"], *summary["notes"]]
    if summary["why_few_edges"]:
        remarks.append(
            f"{'Few' if edges else 'No'} edges pass. {summary['why_few_edges']} Take the top of the ranking "
            f"as hypotheses: `bets export {shlex.quote(str(run))} --format tsv --top 100 --out top.tsv`."
        )
        if summary["method"] != "bets" or not summary["preset"]:
            remarks.append("BETS as published (`--preset paper`) reports more edges, but most may be false.")
    files = {"Network": NETWORK, "Ranking": EDGES, "Report": REPORT}
    places = [f"{name + ':':<9}{run / file}" for name, file in files.items() if (run / file).exists()]
    paragraphs = [
        f"Found {found}.",
        "\n".join(_top_of_ranking(run)),
        "\n".join(textwrap.fill(remark, 100, break_on_hyphens=False) for remark in remarks),
        "\n".join(places),
    ]
    return "\n" + "\n\n".join(filter(None, paragraphs))


def _top_of_ranking(run: Path) -> list[str]:
    with pq.ParquetFile(run / EDGES) as file:
        top = [edge for batch in islice(file.iter_batches(EDGES_SHOWN), 1) for edge in batch.to_pylist()]
    width = max((len(edge[end]) for edge in top for end in ("regulator", "target")), default=0)
    lines = [
        f"  {edge['regulator']:>{width}} {EFFECTS[edge['sign']]} {edge['target']:<{width}}  "
        f"lag {edge['lag']}  q = {edge['q_value']:.3f}{'' if edge['significant'] else '  (not significant)'}"
        for edge in top
    ]
    return ["Top of the ranking:", *lines] if lines else []
