"""The program of a worker job: `python -m bets_cli.execution.remote.worker`."""

import asyncio

import click
import dask
from distributed import Security
from distributed.comm import get_address_host
from distributed.utils import get_ip

from bets_cli.execution.remote.servers import CONFIG, PrivateWorker


@click.command()
@click.argument("scheduler")
@click.option("--name", required=True, help="The job's id, by which the driver knows it.")
@click.option("--keys", required=True, type=click.Path(exists=True), help="The TLS key and certificate.")
@click.option("--threads", required=True, type=int)
@click.option("--timeout", required=True, type=float, help="Seconds to try to reach the scheduler.")
@click.option("--interface")
def main(scheduler: str, name: str, keys: str, threads: int, timeout: float, interface: str | None) -> None:
    """Run tasks for a scheduler, until it closes or is lost."""

    # Only on the network that leads to the scheduler, not on all.
    host = None if interface else get_ip(get_address_host(scheduler))

    async def serve() -> None:
        security = Security(
            require_encryption=True, tls_ca_file=keys, tls_worker_cert=keys, tls_worker_key=keys
        )
        worker = await PrivateWorker(
            scheduler,
            name=name,
            nthreads=threads,
            security=security,
            host=host,
            interface=interface,
            death_timeout=timeout,
        )
        await worker.finished()

    with dask.config.set(CONFIG):
        asyncio.run(serve())


if __name__ == "__main__":
    main()
