"""Hands a request that proves too heavy to a worker, so that no view has to think of it."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from threading import Semaphore

from django.core.exceptions import ValidationError
from django.http import HttpResponseBase, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.utils import timezone

from calibweb.jobs import heavy, services
from calibweb.jobs.jobs import Answer, AnswerRequest, described
from calibweb.jobs.models import Job, Worker
from calibweb.projects.pages import Request, open_in
from calibweb.server.errors import message_of

IN_SESSION = "answers"  # the job of each page that the person waits for
MOST_REMEMBERED = 20
FRESH_FOR = timedelta(seconds=90)  # a tab in the background asks only once a minute
PAGE_PATIENCE, PATIENCE, QUEUE_PATIENCE = 1.5, 10, 240  # seconds
BUSY = "These data are so large that a worker must answer, and none is free. Try again later."

_threads_to_spare = Semaphore(8)  # half of a web process's


class HeavyMiddleware:
    """A person sees the job's progress. A script, or a part of a page, just waits."""

    def __init__(self, get_response: Callable[[Request], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: Request) -> HttpResponseBase:
        if request.method not in ("GET", "HEAD"):
            request.session.pop(IN_SESSION, None)  # they would not show what is changed now
            return self.get_response(request)
        try:
            with heavy.limited():
                return self.get_response(request)
        except heavy.TooHeavy as raised:
            work = raised.with_traceback(None)  # which would keep the view's data in memory
        is_page = "text/html" in request.headers.get("Accept", "")
        try:
            return (_page if is_page and not _is_api(request) else _awaited)(request, work)
        except ValidationError as error:
            return _refusal(request, message_of(error))


def _page(request: Request, work: heavy.TooHeavy) -> HttpResponseBase:
    """The progress page loads its own address again when the job is done."""
    address, awaited = request.get_full_path(), request.session.get(IN_SESSION, {})
    job = Job.objects.filter(pk=awaited.pop(address, None), user=request.user).first()
    if not job or (job.finished and not _is_fresh(job, work)):
        get_token(request)  # the page's forms need the browser to have the cookie
        job = services.wait(_submit(request, work, is_page=True), PAGE_PATIENCE)
    if job.result:
        request.session[IN_SESSION] = awaited
        with suppress(FileNotFoundError):  # another tab was quicker, so the next try starts anew
            return Answer(request, job)
    else:
        request.session[IN_SESSION] = dict([*awaited.items(), (address, job.pk)][-MOST_REMEMBERED:])
    open_in(request, work.project)
    response = render(request, "jobs/answering.html", {"job": job}, status=202)
    response["Cache-Control"] = "no-store"
    return response


def _is_fresh(job: Job, work: heavy.TooHeavy) -> bool:
    if not (job.result and job.started_at and job.finished_at):
        return False
    return timezone.now() - job.finished_at < FRESH_FOR and not work.is_outdated(job.started_at)


def _awaited(request: Request, work: heavy.TooHeavy) -> HttpResponseBase:
    if not _threads_to_spare.acquire(blocking=False):
        return _refusal(request, BUSY)
    try:
        job, deadline = _submit(request, work, is_page=False), time.monotonic() + QUEUE_PATIENCE
        queued = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED)
        workers = Worker.objects.serving().filter(queue=job.queue)
        services.wait(job, PATIENCE)
        while not job.finished:
            if time.monotonic() > deadline or not workers.exists():
                services.end(job, queued, state=Job.State.CANCELLED)
            services.wait(job, PATIENCE, pause=1)
    finally:
        _threads_to_spare.release()
    if job.result:
        return Answer(request, job)
    return _refusal(request, job.error, 500) if job.error else _refusal(request, BUSY)


def _submit(request: Request, work: heavy.TooHeavy, *, is_page: bool) -> Job:
    params = {**described(request, is_page=is_page), "size": work.size}
    return services.submit(
        AnswerRequest, request.user, work.project, params, title=work.title, queue=work.queue
    )


def _refusal(request: Request, message: str, status: int = 503) -> HttpResponseBase:
    if not _is_api(request):
        return render(request, "outage.html", {"message": message}, status=status)
    code = "unavailable" if status == 503 else "server_error"
    return JsonResponse({"code": code, "detail": message, "fields": {}}, status=status)


def _is_api(request: Request) -> bool:
    return request.path.startswith("/api/")
