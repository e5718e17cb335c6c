"""Parquet files in a run folder: written atomically, checked when read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bets_cli.errors import BetsError
from bets_cli.run.atomic import atomic_path

CPU_SECONDS = b"cpu_seconds"


@contextmanager
def table_writer(path: Path, schema: pa.Schema) -> Iterator[pq.ParquetWriter]:
    # Dictionaries make floats slow to write and no smaller.
    repetitive = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with (
        atomic_path(path) as temporary,
        pq.ParquetWriter(temporary, schema, use_dictionary=repetitive, write_page_checksum=True) as writer,
    ):
        yield writer


def write_table(path: Path, table: pa.Table) -> None:
    with table_writer(path, table.schema) as writer:
        writer.write_table(table)


def write_shard(path: Path, table: pa.Table, cpu_seconds: float) -> None:
    write_table(path, table.replace_schema_metadata({CPU_SECONDS: f"{cpu_seconds:.4f}"}))


@contextmanager
def _open_shard(path: Path) -> Iterator[pq.ParquetFile]:
    with path.open("rb") as file:
        try:
            yield pq.ParquetFile(file, page_checksum_verification=True)
        except (pa.ArrowInvalid, OSError) as error:
            if getattr(error, "errno", None):  # the file system failed, not the file
                raise
            path.unlink(missing_ok=True)
            raise BetsError(
                f"{path} was damaged, and has been removed. Repeat the command to compute it again."
            ) from error


def read_shard(path: Path) -> pa.Table:
    with _open_shard(path) as shard:
        return shard.read(use_threads=False).replace_schema_metadata()


def shard_cpu_seconds(path: Path) -> float:
    with _open_shard(path) as shard:
        return float(shard.metadata.metadata[CPU_SECONDS])
