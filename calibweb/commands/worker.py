import argparse
import os
import signal
import socket
import threading
from typing import TYPE_CHECKING

from calibweb.process import CommandFailed, setup_django

if TYPE_CHECKING:
    from calibweb.jobs.supervisor import Supervisor

BLAS_VARIABLES = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("give a whole number, without a sign")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_pool_arguments(parser)
    parser.add_argument(
        "--check", action="store_true", help="start nothing; fail unless a worker is running here"
    )


def add_pool_arguments(parser: argparse.ArgumentParser) -> None:
    half = min(4, max(1, cores() // 2))
    for queue in ("quick", "long"):
        parser.add_argument(
            f"--{queue}",
            type=count,
            default=half,
            metavar="N",
            help=f"worker processes for {queue} jobs (default: {half})",
        )
    parser.add_argument(
        "--threads",
        type=count,
        metavar="N",
        help="BLAS threads in each process (default: the cores, shared out)",
    )


def supervisor(arguments: argparse.Namespace) -> "Supervisor":
    from calibweb.jobs.kinds import LONG, QUICK
    from calibweb.jobs.supervisor import Supervisor

    queues = [QUICK] * arguments.quick + [LONG] * arguments.long
    threads = arguments.threads or max(1, cores() // max(1, len(queues)))
    return Supervisor(queues, child_environment(threads))


def child_environment(threads: int) -> dict[str, str]:
    # Python would otherwise prefer the current folder's files, such as a user's own analytics.py.
    return dict.fromkeys(BLAS_VARIABLES, str(threads)) | {"PYTHONSAFEPATH": "1"}


def stop_signal() -> threading.Event:
    """An event that Ctrl+C or a request to terminate sets."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *details: stop.set())
    return stop


def run(arguments: argparse.Namespace) -> None:
    if not arguments.quick + arguments.long:
        raise CommandFailed("Give --quick or --long at least one process.")
    setup_django()
    from calibweb.jobs.models import Worker
    from calibweb.operations import installation

    if arguments.check:
        if not Worker.objects.serving().filter(host=socket.gethostname()).exists():
            raise CommandFailed("No worker is running on this machine.")
        return
    stop = stop_signal()
    if installation.pending_migrations():
        print("Waiting for `calibweb serve` to bring the database up to date.", flush=True)
    while installation.pending_migrations():
        if stop.wait(1):
            return
    installation.require_own_key()
    installation.require_own_files()
    print(f"Starting {arguments.quick} quick and {arguments.long} long workers.", flush=True)
    supervisor(arguments).run(stop)
