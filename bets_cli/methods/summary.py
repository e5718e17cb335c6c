"""`summary.json`: what a run found, what it assumed, and what it cost."""

import time

from bets_cli.data.design import row_count
from bets_cli.methods.base import Method
from bets_cli.methods.edges import write_edges
from bets_cli.methods.study import Study
from bets_cli.run.atomic import write_json
from bets_cli.run.folder import SUMMARY
from bets_cli.run.pipeline import Facts


def conclude(method: Method) -> Facts:
    """Cut the ranking into the network, and sum up the run."""
    study, folder = method.study, method.study.folder
    start = time.thread_time()
    found = write_edges(study, len(method.null_datasets))
    *earlier, last = folder.stage_names
    records = {stage: folder.record(stage) for stage in earlier}
    facts = [record["facts"] for record in records.values()]
    notes = [note for stage_facts in facts for note in stage_facts.get("notes", [])]
    few_edges = found["edges"] < max(2, len(study.targets) // 20)
    summary = {
        "method": study.settings.method,
        "preset": study.settings.preset,
        "fdr": study.settings.fdr,
        **found,
        "genes": len(study.course.genes),
        "series": len(study.course.series),
        "rows": row_count(study.course, study.settings.lag),
        "stimulus": folder.manifest["stimulus"],
        **{name: value for stage_facts in facts for name, value in stage_facts.items()},
        "notes": notes + _cautions(study),
        "why_few_edges": study.surrogates.limits if few_edges else None,
        "description": f"{method.describe()} {_describe_significance(study, len(method.null_datasets))}",
        "citations": method.citations,
        "cpu_seconds": {stage: record["cpu_seconds"] for stage, record in records.items()}
        | {last: round(time.thread_time() - start, 3)},
    }
    write_json(folder.path / SUMMARY, summary)
    return {}


def _cautions(study: Study) -> list[str]:
    if study.surrogates.keeps_autocorrelation:
        return []
    return [
        "Copies shuffled over time are too easy a null: the share of false edges is likely far above "
        "the stated FDR. The default settings correct this."
    ]


def _describe_significance(study: Study, copies: int) -> str:
    return (
        f"Edges were reported at a false discovery rate of {study.settings.fdr:g}, estimated from "
        f"{copies} surrogate data set{'s' * (copies > 1)} ({study.surrogates.description})."
    )
