"""The text of the user's files."""

import gzip
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from bets_cli.errors import InputError

MAX_BYTES = 4 * 2**30
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def _read_bytes(path: Path) -> bytearray:
    data = bytearray()
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            while block := file.read(2**24):
                data += block
                if max(len(data), path.stat().st_size) > MAX_BYTES:
                    raise InputError(
                        f"{path} holds more than the limit of 4 GiB. Leave out genes or samples."
                    )
        return data
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path} is cut off, or is not a gzip file. Copy or download it again.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def read_text(path: Path) -> str:
    match = from_bytes(_read_bytes(path), cp_isolation=ENCODINGS, threshold=10, enable_fallback=False).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not a text file. Save it as CSV or tab-separated text in UTF-8.")
    return str(match)
