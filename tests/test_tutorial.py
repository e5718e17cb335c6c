import os
import re
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pandas as pd

TUTORIAL = Path(__file__).parent.parent / "docs/tutorial.md"


def test_the_tutorials_commands_lead_to_a_mostly_true_network(tmp_path):
    text = TUTORIAL.read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"```text\n(.*?)```", text, re.DOTALL)[1] in done.stdout
    assert "library size" in (tmp_path / "run/preprocessing.txt").read_text()
    found = set(nx.read_graphml(tmp_path / "network.graphml").edges)
    gold = pd.read_csv(tmp_path / "example/gold.tsv", sep="\t", header=None)
    assert len(found & set(zip(gold[0], gold[1], strict=True))) >= max(15, 0.8 * len(found))
