from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from bets_cli.data import store
from bets_cli.data.timecourse import Prepared, Series, TimeCourse
from bets_cli.run.atomic import write_json
from bets_cli.run.folder import FORMAT_VERSION
from bets_cli.simulate.kinds import simulate


@pytest.fixture(scope="session")
def fitted(bets, tmp_path_factory):
    """A real run on ten series of a simulated network, with five more series held out."""
    folder = tmp_path_factory.mktemp("fitted")
    simulation = simulate("kinetic", genes=30, series=15, seed=1)
    course = simulation.course
    for name, series in [("seen", course.series[:10]), ("unseen", course.series[10:])]:
        replace(simulation, course=replace(course, series=series)).write(folder / name)
    bets("run", folder / "seen/expression.tsv", "--out", folder / "run", "--bootstraps", 30, "--workers", 1)
    edges = pd.read_parquet(folder / "run/edges.parquet")
    return SimpleNamespace(
        run=folder / "run",
        gold=folder / "seen/gold.tsv",
        held_out=folder / "unseen/expression.tsv",
        edges=edges,
    )


@pytest.fixture
def make_run(tmp_path):
    """The least that a finished folder holds, around a given ranking, best first."""

    def make(pairs, genes, *, values=None, regulators=None, **columns):
        edges = pd.DataFrame(pairs, columns=["regulator", "target"], dtype="string")
        defaults = {"score": 1 / np.arange(1, len(edges) + 1), "sign": 1, "lag": 1, "coefficient": 0.5}
        edges = edges.assign(**defaults | {"q_value": 0.1, "significant": True} | columns)
        values = np.random.default_rng(0).normal(size=(3, 8, len(genes))) if values is None else values
        times = np.arange(values.shape[1], dtype=float)
        course = TimeCourse(
            tuple(genes), tuple(Series("all", f"s{k}", times, part) for k, part in enumerate(values))
        )
        everyone, run = np.arange(len(genes)), tmp_path / "run"
        run.mkdir()
        store.save(Prepared(course, everyone if regulators is None else np.array(regulators), everyone), run)
        edges.to_parquet(run / "edges.parquet")
        manifest = {"settings": {"method": "given", "lag": 1}, "stages": {}, "versions": {"bets": "0"}}
        write_json(run / "run.json", {"format_version": FORMAT_VERSION, **manifest})
        summary = {"method": "given", "fdr": 0.2, "description": "The edges were given."}
        write_json(run / "summary.json", {"edges": int(edges["significant"].sum()), **summary})
        return run

    return make


@pytest.fixture
def awkward_genes():
    return [
        "<script>",
        "=SUM(A1)",
        "</script><img src=x onerror=alert(1)>",
        'a "b", c & $\\d$',
        "@cmd",
        "{{7*7}}é",
    ]


@pytest.fixture
def awkward_run(make_run, awkward_genes):
    return make_run(list(zip(awkward_genes, np.roll(awkward_genes, -1), strict=True)), awkward_genes)
