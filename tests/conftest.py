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
