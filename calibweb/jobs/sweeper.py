"""Putting right what dead workers and lost messages leave behind."""

import logging

from django.db import transaction
from django.db.models import F

from calibweb.jobs import services
from calibweb.jobs.celery import wake
from calibweb.jobs.models import Job, Worker

logger = logging.getLogger(__name__)

MOST_CRASHES = 3


@transaction.atomic
def retire(worker: Worker, *, crashed: bool) -> None:
    """Forget a worker, and queue its job again. A crash counts against that job."""
    row = Worker.objects.filter(pk=worker.pk)
    # The lock keeps a worker that is slow rather than dead from claiming a job meanwhile.
    if not row.select_for_update():
        return
    for job in Job.objects.filter(worker=worker, state=Job.State.RUNNING):
        if crashed:
            logger.warning("A job lost its worker", extra={"fields": {"job_id": job.pk}})
            job.this_attempt().update(crashes=F("crashes") + 1)
        if crashed and job.crashes + 1 >= MOST_CRASHES:
            services.fail(
                job,
                f"The worker stopped in each of {MOST_CRASHES} attempts at this job, most likely "
                "for lack of memory. Nothing was saved. Use fewer spectra or a simpler recipe, "
                "or tell your administrator.",
            )
        else:
            job.this_attempt().update(state=Job.State.QUEUED, progress=0, progress_text="")
    row.delete()


def sweep(own: list[Worker]) -> list[Worker]:
    """Retire workers whose lease has lapsed. Wake and return our own that have missed a job."""
    for worker in Worker.objects.lapsed():
        retire(worker, crashed=True)
    idle = Worker.objects.filter(pk__in=[worker.pk for worker in own], ready=True, jobs=None)
    woken = [*idle.filter(queue__in=Job.objects.filter(state=Job.State.QUEUED).values("queue"))]
    for worker in woken:
        wake(worker.queue)
    return woken
