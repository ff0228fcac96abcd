import argparse
import gc
import os
import socket
from pathlib import Path

from calibweb.commands import worker
from calibweb.process import CommandFailed, seldom_collecting, setup_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--demo", action="store_true", help="run the demo, apart from real data")
    parser.add_argument("--port", type=worker.count, default=8000, metavar="N")
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on (default: this machine only)"
    )
    web = min(2, worker.cores())
    parser.add_argument(
        "--web",
        type=worker.count,
        default=web,
        metavar="N",
        help=f"processes that answer requests (default: {web})",
    )
    worker.add_pool_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.host not in ("127.0.0.1", "localhost") and not os.environ.get("CALIBWEB_BASE_URL"):
        raise CommandFailed(
            f"Listening on {arguments.host} needs a TLS proxy in front. "
            "Set CALIBWEB_BASE_URL to the proxy's https:// address."
        )
    if not arguments.web:
        raise CommandFailed("Give --web at least one process. `calibweb worker` runs without any.")
    listener = reserve(arguments.host, arguments.port)
    set_default("CALIBWEB_BASE_URL", f"http://127.0.0.1:{listener.getsockname()[1]}")
    if arguments.demo:
        set_default("CALIBWEB_DATA_DIR", str(Path.home() / ".calibweb" / "demo"))
    # Requests run side by side already, and the workers need the cores.
    os.environ.update(worker.child_environment(threads=1))
    setup_django()
    from calibweb.operations import installation

    with installation.sole_server():
        greeting = prepare(arguments.demo)
        from calibweb.server import web, web_processes

        web.start(listener)
        stop = worker.stop_signal()
        web_processes.add(arguments.web - 1, listener, stop)
        print(greeting, "Press Ctrl+C to stop.", sep="\n", flush=True)
        worker.supervisor(arguments).run(stop)


def set_default(variable: str, value: str) -> None:
    os.environ[variable] = os.environ.get(variable) or value


def reserve(host: str, port: int) -> socket.socket:
    """Take the port before the slow work starts, without answering on it yet."""
    listener = socket.socket()
    if os.name == "posix":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except (OSError, OverflowError) as error:
        raise CommandFailed(
            f"Cannot listen on {host}, port {port} ({error}). If CalibWeb is running there "
            "already, use that one. Otherwise choose another port with --port."
        ) from error
    return listener


def prepare(with_demo: bool) -> str:
    """Bring the database and static files up to date, and say how to sign in."""
    from django.conf import settings
    from django.core.management import call_command

    from calibweb import demo
    from calibweb.accounts.services import setup_path
    from calibweb.operations import installation

    pending = installation.pending_migrations()
    if with_demo and installation.in_use() and not demo.is_here():
        raise CommandFailed(
            f"The installation in {settings.DATA_DIR} holds real data, and the demo stays apart "
            "from those. Unset CALIBWEB_DATA_DIR and DATABASE_URL, or name empty ones."
        )
    if pending:
        upgrade()
    installation.require_own_key()
    call_command(
        "collectstatic", interactive=False, clear=True, ignore_patterns=["redoc"], verbosity=0
    )
    greeting = f"CalibWeb is at {settings.BASE_URL}/, with its data in {settings.DATA_DIR}"
    if with_demo:
        print("Preparing the demo...", flush=True)
        password = demo.build()
        if os.environ.get("CALIBWEB_DEMO_PASSWORD"):
            password = "the one in CALIBWEB_DEMO_PASSWORD"
        people = "analyst, reviewer, operator or manager"
        return f"{greeting}\nSign in as {people}.\nPassword: {password}"
    if path := setup_path():
        return f"{greeting}\nCreate the first account at {settings.BASE_URL}{path}"
    return greeting


def upgrade() -> None:
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection
    from django.utils import timezone

    from calibweb.operations import installation
    from calibweb.operations.backup.write import write

    if connection.vendor == "sqlite" and installation.in_use():
        path = settings.DATA_DIR / "backups" / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.zip"
        path.parent.mkdir(exist_ok=True)
        print(f"Upgrading the database, after a backup to {path}", flush=True)
        write(path)
    with seldom_collecting():
        call_command("migrate", verbosity=0)
    gc.collect()  # before the web server freezes what is left
