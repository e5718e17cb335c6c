"""The text of the user's files."""

import gzip
import logging
import zlib
from pathlib import Path

from bs4.dammit import UnicodeDammit

from bets_cli.errors import InputError

MAX_BYTES = 4 * 2**30
ENCODINGS = ["utf-8", "windows-1252"]  # where no byte-order mark names another

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of every empty file


def _read_bytes(path: Path) -> bytes:
    blocks: list[bytes] = []
    try:
        size = path.stat().st_size
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            # A plain file comes in one block, which `join` does not copy.
            while max(size, sum(map(len, blocks))) <= MAX_BYTES:
                if not (block := file.read(max(size, 2**24))):
                    return b"".join(blocks)
                blocks.append(block)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path} is cut off, or is not a gzip file. Copy or download it again.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    raise InputError(f"{path} holds more than the limit of 4 GiB. Leave out genes or samples.")


def read_text(path: Path) -> str:
    text = UnicodeDammit(_read_bytes(path), user_encodings=ENCODINGS).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as CSV or tab-separated text in UTF-8.")
    return text
