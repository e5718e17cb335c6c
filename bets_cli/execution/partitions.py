"""How `--partition I/N` deals out a stage's tasks: in turn, whatever is done, so that jobs need not agree."""

from bets_cli.run.folder import RunFolder, is_whole


def missing_share(folder: RunFolder, stage: str, part: int, parts: int) -> list[str]:
    return [
        task for task in folder.tasks(stage)[part - 1 :: parts] if not is_whole(folder.shard(stage, task))
    ]


def unfinished_partitions(folder: RunFolder, stage: str, parts: int) -> list[int]:
    return [part for part in range(1, parts + 1) if missing_share(folder, stage, part, parts)]
