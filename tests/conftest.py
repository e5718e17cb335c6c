import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from bets_cli.cli.main import cli

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get("BETS_DATA"):
        pytest.skip("BETS_DATA does not name a folder of the public data sets")
    return Path(os.environ["BETS_DATA"]).resolve()


@pytest.fixture(scope="session")
def bets():
    """Run a command in this process, check its exit status, and return click's result."""

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(cli, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would be skipped.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def small_course(bets, tmp_path_factory):
    """A folder with `expression.tsv` and `gold.tsv` of a 12-gene network."""
    folder = tmp_path_factory.mktemp("small")
    bets("simulate", "kinetic", "--genes", 12, "--series", 5, "--points", 12, "--out", folder)
    return folder
