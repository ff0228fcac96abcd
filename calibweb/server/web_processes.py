"""More processes that answer on the server's socket, since one can use only about one core."""

import logging
import multiprocessing
import os
import signal
import socket
import threading

from calibweb.process import setup_django

logger = logging.getLogger(__name__)

RESTART_SECONDS = 1


def add(number: int, listener: socket.socket, stop: threading.Event) -> None:
    """They end with this process, however it ends."""
    for _ in range(number):
        threading.Thread(target=_keep_one_running, args=[listener, stop], daemon=True).start()


def _keep_one_running(listener: socket.socket, stop: threading.Event) -> None:
    # A fork would inherit the database connections, and locks that other threads hold.
    context = multiprocessing.get_context("spawn")
    while True:
        process = context.Process(target=_answer, args=[listener], daemon=True)
        process.start()
        process.join()
        if stop.wait(RESTART_SECONDS):
            return
        logger.warning("A web process ended with status %s, and is replaced", process.exitcode)


def _answer(listener: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    # From the start, so that a server that is killed early leaves its port free.
    watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    watcher.start()
    setup_django()
    from calibweb.server import web

    web.start(listener)
    watcher.join()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)
