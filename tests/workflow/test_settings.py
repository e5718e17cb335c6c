import re
from pathlib import Path

import pytest

from bets_cli.errors import InputError
from bets_cli.workflow.resolve import resolve


@pytest.fixture
def from_yaml(tmp_path):
    def read(text, **options):
        (tmp_path / "analysis.yaml").write_text(text)
        return resolve({"out": tmp_path / "run"} | options, tmp_path / "analysis.yaml").settings

    return read


def test_command_line_beats_file_beats_preset(from_yaml):
    settings = from_yaml("preset: paper\nlag: 3\nseed: 5\ncentre: z-score\n", lag="4")
    assert (settings.lag, settings.seed, settings.centre, settings.q_value_rule) == (4, 5, "z-score", "paper")


def test_paths_are_relative_to_the_file(from_yaml, tmp_path):
    assert from_yaml("input: data/counts.tsv\n").input == [tmp_path.resolve() / "data/counts.tsv"]


def test_values_are_read_as_typed(from_yaml):
    settings = from_yaml(
        "Stimulus: 10:30\nalpha: 1e-3\nedge-fdr: .1\ntime_column: 007\nPenalty: Lasso\nsamples:\n"
    )
    assert (settings.stimulus, settings.alpha, settings.edge_fdr) == ("10:30", 0.001, 0.1)
    assert (settings.time_column, settings.penalty, settings.samples) == ("007", "lasso", None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bootstrap: 5", "Did you mean 'bootstraps'"),
        ("method: kinetik", "Did you mean 'kinetic'"),
        ("slurm: {partitoin: a}", "Did you mean 'partition'"),
        ("fdr: 2", "fdr is '2'"),
        ("fdr: nan", "fdr is 'nan'"),
        ("lag: two", "lag is 'two'"),
        ("lag: 1\nlag: 2", "line 2: 'lag' is set twice"),
        ("lag: 1\n\tseed: 2", "line 2"),
        ("- lag", "holds no settings"),
        ("a: &x [1]\nb: *x", "aliases"),
        pytest.param("input: " + "[" * 5000, "nested at most", id="deep"),
        pytest.param("# " * 100_000, "larger than", id="large"),
    ],
)
def test_mistakes_are_named(from_yaml, text, message):
    with pytest.raises(InputError, match=re.escape(message)) as error:
        from_yaml(text)
    assert "analysis.yaml" in str(error.value)


def test_the_template_shows_the_defaults(bets, from_yaml):
    template = bets("init", "-").stdout
    uncommented = re.sub(r"(?m)^# ", "", template)
    assert "\nbootstraps: 1000\n" in uncommented
    assert from_yaml(uncommented) == from_yaml(template)


def test_init_overwrites_nothing(bets, tmp_path):
    (tmp_path / "a.yaml").write_text("mine")
    bets("init", tmp_path / "a.yaml", status=2)
    assert (tmp_path / "a.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    "config", sorted(Path(__file__).parents[2].glob("configs/*.yaml")), ids=lambda path: path.name
)
def test_shipped_configs_are_valid(config, tmp_path):
    assert (resolve({"out": tmp_path}, config).settings.preset == "paper") == ("paper" in config.name)


@pytest.mark.parametrize("option", [["--lag", 0], ["--stimulus", "soon"], ["--workers", 0], ["--lag", 40]])
def test_a_bad_option_leaves_no_folder(bets, small_course, tmp_path, option):
    result = bets("run", small_course / "expression.tsv", *option, "--out", tmp_path / "run", status=2)
    assert option[0].lstrip("-") in result.stderr
    assert not list(tmp_path.iterdir())
