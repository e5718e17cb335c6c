"""What the benchmarks share: timing a call or a new process, and printing a Markdown table."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class Usage(NamedTuple):
    wall: float
    cpu: float
    gib: float  # at the peak; never less than this process's own, which a child inherits
    output: str


def seconds(work):
    """The CPU time of a call."""
    start = time.process_time()
    work()
    return time.process_time() - start


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        output.seek(0)
        log.seek(0)
        if status:
            sys.exit(f"Failed: {' '.join(command)}\n{log.read()}")
        return Usage(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20, output.read())


def bets(*arguments):
    return python("-m", "bets_cli", *arguments)


def print_rows(rows):
    """Each row is a dict, and appears as soon as it is made."""
    for index, row in enumerate(rows):
        if index == 0:
            print(f"| {' | '.join(map(str, row))} |\n{'|---' * len(row)}|")
        print(f"| {' | '.join(map(str, row.values()))} |", flush=True)
