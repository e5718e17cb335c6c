"""Small time courses, and plain views of what was read."""

import numpy as np
import pandas as pd


def design(prepared):
    return [(series.condition, series.name, series.times.tolist()) for series in prepared.course.series]


def first_gene(prepared):
    return [series.values[:, 0].tolist() for series in prepared.course.series]


def says(prepared, words):
    return any(words in line for line in prepared.account)


def numbered(names, genes="AB"):
    """A CSV table in which the first gene holds each column's number."""
    rows = [[gene, *((row + 1) * column for column in range(len(names)))] for row, gene in enumerate(genes)]
    return "".join(",".join(map(str, row)) + "\n" for row in [["gene", *names], *rows])


def sample_sheet(conditions, replicates, times):
    levels = [conditions, [f"r{number + 1}" for number in range(replicates)], times]
    sheet = pd.MultiIndex.from_product(levels, names=["condition", "replicate", "time"]).to_frame(index=False)
    return sheet.assign(sample=[f"{c}_{r}_{t}" for c, r, t in sheet.to_numpy()]).set_index("sample")


def counts(genes, sheet, seed=0, responding=0.2):
    """Negative binomial counts, and the true size factors."""
    random = np.random.default_rng(seed)
    sizes = random.lognormal(0, 0.4, len(sheet))
    slopes = (np.arange(genes) < responding * genes) * random.uniform(1, 3, genes)
    means = random.lognormal(6, 1.5, (genes, 1)) * np.exp(
        np.outer(slopes, sheet["time"] / sheet["time"].max())
    )
    values = random.poisson(means * sizes * random.gamma(100, 0.01, means.shape))
    return pd.DataFrame(values, [f"G{number}" for number in range(genes)], sheet.index), sizes
