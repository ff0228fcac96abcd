"""One Celery worker process, as the supervisor starts it.

It runs one job at a time, so a job that kills it takes no other job along.
"""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any

import psutil
from celery import signals
from django.db import close_old_connections

from calibweb.process import setup_django

logger = logging.getLogger("calibweb.jobs.worker")

# analytics imports these when first needed, and the first calibration would wait for them.
WARM_IMPORTS = ["scipy.linalg", "scipy.ndimage", "scipy.optimize"]


def exit_with(supervisor: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        while supervisor.is_running() and supervisor.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(0)


def main(worker_id: int, supervisor_pid: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with, args=[psutil.Process(supervisor_pid)], daemon=True).start()
    setup_django()
    from calibweb.jobs import runner
    from calibweb.jobs.celery import WORK, app
    from calibweb.jobs.kinds import LONG
    from calibweb.jobs.models import Worker

    worker = Worker.objects.get(pk=worker_id)
    for module in WARM_IMPORTS:
        import_module(module)
    if worker.queue == LONG:
        with suppress(AttributeError):  # Windows has no nice
            os.nice(10)

    @app.task(name=WORK)
    def work() -> None:
        try:
            close_old_connections()
            while job := runner.claim(worker.queue, worker):
                runner.run(job)
        except Exception:
            # The job's state is unknown. The supervisor sees the exit and queues it again.
            logger.exception("The worker lost its database and restarts")
            os._exit(1)

    @signals.worker_ready.connect
    def announce(**details: Any) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the supervisor's to handle
        Worker.objects.filter(pk=worker.pk).update(ready=True)
        work()

    @signals.setup_logging.connect
    def keep_our_logging(**details: Any) -> None:
        """Celery leaves logging alone when this signal has a receiver."""

    # Celery's advice to root names an option that we do not have.
    warnings.filterwarnings("ignore", "You're running the worker with superuser")
    app.Worker(
        hostname=f"{worker.queue}-{worker.pk}@{worker.host}",
        queues=[worker.queue],
        pool_cls="solo",
        concurrency=1,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
