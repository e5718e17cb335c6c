import pytest

from bets_cli.data.prepare import prepare
from bets_cli.data.settings import AS_GIVEN, DataSettings


@pytest.fixture
def write(tmp_path):
    def save(name, text):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


@pytest.fixture
def read(write):
    """Prepare a table, given as text, with no transform or filter. Files in settings are text too."""

    def from_text(table, lag=1, **settings):
        for key in (
            "samples",
            "genes",
            "keep_genes",
            "regulators",
            "targets",
            "prior",
            "covariates",
            "permuted",
        ):
            if isinstance(settings.get(key), str | bytes):
                settings[key] = write(f"{key}.txt", settings[key])
        path = write("table.txt", table) if isinstance(table, str | bytes) else table
        return prepare(DataSettings(input=path, **AS_GIVEN | settings), lag)

    return from_text
