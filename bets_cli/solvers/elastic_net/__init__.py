"""Exact elastic net, lasso and ridge for many targets that share their regressors. See docs/solver.md."""

from bets_cli.solvers.elastic_net.api import fit, leave_one_out, tally
from bets_cli.solvers.elastic_net.edges import Tally
from bets_cli.solvers.elastic_net.problem import Penalty, Regressions

__all__ = ["Penalty", "Regressions", "Tally", "fit", "leave_one_out", "tally"]
