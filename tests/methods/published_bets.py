"""Published BETS in plain loops over scikit-learn: the oracle for `--preset paper`."""

import numpy as np


def design(replicates, lag):
    """Each replicate is (points, genes). Gives responses (rows, genes) and predictors (rows, lag, genes)."""
    centred = [values - values.mean(axis=0) for values in replicates]
    rows = [(values, t) for values in centred for t in range(lag, len(values))]
    predictors = [[values[t - k] for k in range(1, lag + 1)] for values, t in rows]
    return np.array([values[t] for values, t in rows]), np.array(predictors)


def passing_edge_fdr(real, null, edge_fdr):
    kept = np.zeros_like(real)
    for threshold in sorted(np.abs(np.concatenate([real, null])), reverse=True):
        reals, nulls = (np.abs(real) >= threshold).sum(), (np.abs(null) >= threshold).sum()
        if threshold == 0 or nulls / (nulls + reals) >= edge_fdr:
            break
        kept = np.where(np.abs(real) >= threshold, real, 0)
    return kept


def network(estimator, data, inner_null, rows, edge_fdr=0.05):
    """(lag, regulator, target) coefficients that pass the edge FDR on the given rows."""
    responses, predictors = data
    _, lags, genes = predictors.shape
    kept = np.zeros((lags, genes, genes))
    for target in range(genes):
        shuffled = inner_null[1].copy()
        shuffled[:, :, target] = predictors[:, :, target]
        real, null = (
            estimator.fit(x[rows].reshape(len(rows), -1), responses[rows, target])
            .coef_.reshape(lags, genes)
            .copy()
            for x in (predictors, shuffled)
        )
        others = np.arange(genes) != target
        for k in range(lags):
            kept[k, others, target] = passing_edge_fdr(real[k, others], null[k, others], edge_fdr)
    return kept


def frequencies(estimator, data, inner_null, bootstraps):
    """Each pair's frequency, mean coefficient and lag, as (regulator, target) arrays."""
    rows = len(data[0])
    draws = [np.random.RandomState(b).choice(rows, rows) for b in range(bootstraps)]
    kept = np.array([network(estimator, data, inner_null, draw) for draw in draws])
    lag = np.abs(kept.mean(axis=0)).argmax(axis=0)[None]
    frequency, mean = (np.take_along_axis(values.mean(axis=0), lag, 0)[0] for values in (kept != 0, kept))
    return frequency, mean, lag[0] + 1
