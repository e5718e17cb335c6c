"""Each method against the usual library route at the same settings, in CPU time on one thread.

    python scripts/benchmark_methods.py DATA [METHOD...]

DATA holds `dream4/`. Ours is the whole `infer` call, from the file to the edge table, with one surrogate. The
library only fits arrays made beforehand, at its default tolerance, for a few targets; that time is scaled to
all targets, windows and both data sets. Its lasso paths stop where ours do. For `kinetic`, ours has its
default three surrogates, and the forests have none.
"""

import argparse
import json
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import skglm
import statsmodels.api as sm
from measuring import print_rows, seconds
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge, lasso_path
from threadpoolctl import threadpool_limits

from bets_cli import infer
from bets_cli.methods.registry import open_method
from bets_cli.methods.swing.learners import PENALTIES
from bets_cli.run.folder import SUMMARY, RunFolder
from bets_cli.simulate.kinds import simulate

TARGETS = 4
DATASETS = 2
PAIRS = 100


def arrays(problem, target):
    shared = np.delete(problem.shared, problem.hidden[target], axis=1)
    return np.asfortranarray(np.hstack([shared, problem.own[:, :, target]])), problem.responses[:, target]


def a_target(problem, fit):
    """Seconds for `fit(columns, response, target)`, after a first call for imports and compiling."""
    calls = [partial(fit, *arrays(problem, target), target) for target in range(TARGETS)]
    calls[0]()
    return np.mean([seconds(call) for call in calls])


def swing(method, targets):
    window = len(method.windows) // 2
    problem, settings = method.regressions(0, targets, method.lags, method.windows[window]), method.settings
    tuned, repeats = method.learners[0].tuned(window), len(method.windows) * DATASETS
    if settings.method == "swing-lasso":
        penalties = tuned * np.arange(PENALTIES, 0, -1) / PENALTIES
        each = a_target(problem, lambda x, y, _: lasso_path(x, y, alphas=penalties))
        return "scikit-learn `lasso_path`", each * settings.bootstraps * repeats
    if settings.method == "swing-rf":
        model = RandomForestRegressor(settings.trees, max_features="sqrt")
    else:
        model = PLSRegression(tuned, scale=False)
    return f"scikit-learn `{type(model).__name__}`", a_target(
        problem, lambda x, y, _: model.fit(x, y)
    ) * repeats


def lassos(method, targets):
    problem = method.regressions(0, targets, method.lags)
    ours = method.select(problem, np.ones(method.rows))
    penalties = [
        own[np.isfinite(errors)] for own, errors in zip(ours.penalties, ours.paths.errors, strict=True)
    ]

    def grouped(columns, response, target):
        model = skglm.GroupLasso(method.group_size, warm_start=True)
        for penalty in penalties[target]:
            model.set_params(alpha=penalty).fit(columns, response)

    def plain(columns, response, target):
        if method.settings.method == "adaptive-lasso":
            columns = columns * np.abs(Ridge(method.rows).fit(columns, response).coef_)
        lasso_path(columns, response, alphas=penalties[target])

    if method.group_size > 1:
        return "skglm `GroupLasso`", a_target(problem, grouped) * DATASETS
    return "scikit-learn `lasso_path`", a_target(problem, plain) * DATASETS


def ridge(method, targets):
    problem = method.regressions(0, targets, range(1, method.settings.lag + 1))
    model = Ridge(method.study.facts("tune")["alpha"], fit_intercept=False)
    return "scikit-learn `Ridge`, twice", a_target(problem, lambda x, y, _: model.fit(x, y)) * 2 * DATASETS


def pairwise(method, targets):
    lag = method.settings.lag

    def tests(columns, response, _):
        own = sm.OLS(response, columns[:, -lag:]).fit()
        for first in range(PAIRS):
            sm.OLS(response, columns[:, np.r_[first : first + lag, -lag:0]]).fit().compare_f_test(own)

    each = a_target(method.regressions(0, targets, range(1, lag + 1)), tests) / PAIRS
    return "statsmodels `OLS`", each * (len(method.study.regulators) - 1) * DATASETS


def forests(method, targets):
    series = method.study.course.series
    before, after = (np.vstack([one.values[part] for one in series]) for part in (np.s_[:-1], np.s_[1:]))
    model = RandomForestRegressor(500, max_features="sqrt")
    each = np.mean([seconds(partial(model.fit, before, after[:, target])) for target in targets])
    return "scikit-learn, 500 trees a gene", each


ROUTES = {
    **dict.fromkeys(("swing-rf", "swing-lasso", "swing-plsr"), swing),
    **dict.fromkeys(("group-lasso", "adaptive-lasso", "lasso"), lassos),
    "prior-ridge": ridge,
    "pairwise": pairwise,
    "kinetic": forests,
}


def compare(name, size, table, settings, scratch):
    settings = settings | {"method": name, "workers": 1} | ({} if name == "kinetic" else {"surrogates": 1})
    if name == "prior-ridge":
        settings["prior"] = scratch / "wide/prior.tsv"
    infer(table, targets=["G1", "G2"], **settings)  # loads the kernels
    run = Path(tempfile.mkdtemp(dir=scratch)) / "run"
    ours = seconds(partial(infer, table, out=run, **settings))
    method = open_method(RunFolder.open(run))
    targets = method.study.targets
    library, each = ROUTES[name](method, targets[np.linspace(0, len(targets) - 1, TARGETS).astype(int)])
    stages = sum(json.loads((run / SUMMARY).read_text())["cpu_seconds"].values())
    return {"Method": name, "Data": size, "CPU s": f"{ours:.1f}", "Library": library} | {
        heading: f"{each * len(targets) / time:.1f}x"
        for heading, time in {"Ratio": ours, "Without reading": stages}.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("methods", nargs="*", default=list(ROUTES))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # the libraries' paths warn where they do not converge
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        scratch = Path(name)
        simulate("modular", genes=1134, points=47, seed=1000).write(scratch / "wide")
        sizes = {
            "DREAM4": (arguments.data / "dream4/insilico_size100_1_timeseries.tsv", {}),
            "1,134 x 47, lag 4": (scratch / "wide/expression.tsv", {"lag": 4}),
        }
        print_rows(
            compare(method, size, table, settings | wide_swing(method, size), scratch)
            for method in arguments.methods
            for size, (table, settings) in sizes.items()
        )


def wide_swing(method, size):
    """Four windows and five bootstraps, to keep the benchmark short."""
    if size == "DREAM4" or not method.startswith("swing"):
        return {}
    return {"window": 40} | ({"bootstraps": 5} if method == "swing-lasso" else {})


if __name__ == "__main__":
    main()
