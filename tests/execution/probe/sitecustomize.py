"""Loaded by every process that a test starts, jobs included, to watch its tasks and to hold them up.

Each computed task is noted in the journal. A task that has a file under `hold` waits
just before writing their shard, so that a test can strike in the middle of a stage without racing it.
"""

import os
import time
from pathlib import Path

from bets_cli.run import pipeline

PROBE = Path(os.environ["BETS_TEST_PROBE"])
write_shard = pipeline.write_shard


def watched_write_shard(path, *content):
    task = f"{path.parent.name}/{path.stem}"
    with (PROBE / "journal").open("a") as journal:
        journal.write(f"{task} {os.environ.get('SLURM_JOB_ID', '-')} {os.getpid()}\n")
    while (PROBE / "hold" / task).exists():
        time.sleep(0.05)
    write_shard(path, *content)


pipeline.write_shard = watched_write_shard
