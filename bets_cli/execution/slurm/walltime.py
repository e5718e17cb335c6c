"""Lengths of time as SLURM writes them, and as people do."""

import re

UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
# sbatch's forms, by the units of their numbers: 30, 30:00, 1:30:00, 2-12, 2-12:30, 2-12:30:00.
FORMS = {"": "m", ":": "ms", "::": "hms", "-": "dh", "-:": "dhm", "-::": "dhms"}
WITH_UNIT = r"(\d{1,9}) *(d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?) *"


def walltime_seconds(text: str) -> int:
    text = text.strip().lower()
    parts = []
    if re.fullmatch(r"\d{1,9}([-:]\d{1,9})*", text):
        parts = list(zip(re.findall(r"\d+", text), FORMS.get(re.sub(r"\d", "", text), ""), strict=False))
    elif re.fullmatch(f"({WITH_UNIT})+", text):
        parts = re.findall(WITH_UNIT, text)
    if not (seconds := sum(int(number) * UNITS[unit[0]] for number, unit in parts)):
        raise ValueError("give a length of time, such as 1:30:00, 2-00:00:00 or 90m")
    return seconds


def format_walltime(seconds: int) -> str:
    days, rest = divmod(seconds, UNITS["d"])
    return f"{f'{days}-' if days else ''}{rest // 3600:02d}:{rest // 60 % 60:02d}:{rest % 60:02d}"
