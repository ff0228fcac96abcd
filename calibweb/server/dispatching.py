"""Which process and which thread of the web server get a request."""

import time
from typing import Any

from waitress.server import TcpWSGIServer
from waitress.task import ThreadedTaskDispatcher, WSGITask

MOST_THREADS = 16
PAUSE_FOR_A_REQUEST, LONGEST_PAUSE = 0.003, 0.012  # seconds


class ClosingTask(WSGITask):
    """A connection that stayed open would tie its client to this process, however busy."""

    def start(self) -> None:
        super().start()
        self.set_close_on_finish()


class ThreadsOnDemand(ThreadedTaskDispatcher):
    """Each thread has a database connection, which is slow until its caches have filled."""

    def add_task(self, task: Any) -> None:
        with self.lock:
            wanted = min(self.active_count + len(self.queue) + 1, MOST_THREADS)
        if wanted > len(self.threads):
            self.set_thread_count(wanted)
        super().add_task(task)


def accept_in_turn(server: TcpWSGIServer) -> None:
    """Every process hears of a connection. Each waits by its load, so the least busy takes it."""
    if busy := server.task_dispatcher.active_count:
        time.sleep(min(busy * PAUSE_FOR_A_REQUEST, LONGEST_PAUSE))
    TcpWSGIServer.handle_accept(server)
