"""Progress on standard error: a bar on a terminal, plain lines in a batch log."""

import logging
import sys
import time
from collections.abc import Iterable

from tqdm import tqdm

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 30


def follow(stage: str, finished: Iterable[str], total: int) -> None:
    """Wait for a stage's tasks, and tell the user how far they are."""
    if sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
        layout = "{desc:<10} {percentage:3.0f}% |{bar}| {n}/{total} tasks, {elapsed}, {remaining} left"
        for _ in tqdm(finished, stage, total, bar_format=layout, smoothing=0.05):
            pass
        return
    log.info("%s: %d tasks to run", stage, total)
    start = last_line = time.monotonic()
    for done, _ in enumerate(finished, 1):
        now = time.monotonic()
        if done == total or now - last_line >= SECONDS_BETWEEN_LINES:
            elapsed, left = map(tqdm.format_interval, (now - start, (now - start) * (total - done) / done))
            log.info("%s: %d/%d tasks, %s, %s left", stage, done, total, elapsed, left)
            last_line = now
