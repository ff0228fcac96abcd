"""Jobs on real Celery workers: embedded, and on PostgreSQL with Redis."""

import json
from contextlib import ExitStack

import psutil
import pytest

from tests.servers import Installation, Redis, until


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("embedded", "servers")
    ],
)
def site(request):
    variables = {
        "DJANGO_SETTINGS_MODULE": "tests.trials.settings",
        "CALIBWEB_LONG_JOB_MINUTES": "0.02",
        "CALIBWEB_LOG_LEVEL": "info",
    }
    with ExitStack() as stack:
        if request.param == "servers":
            variables["DATABASE_URL"] = request.getfixturevalue("postgresql").new_database()
            variables["REDIS_URL"] = stack.enter_context(Redis()).url
        installation = Installation(**variables)
        if request.param == "embedded":
            installation.holding(request.getfixturevalue("empty_database"))
        stack.enter_context(installation)
        installation.add_people()
        yield installation


@pytest.fixture(scope="module")
def visitor(site):
    return site.sign_in("analyst")


def held(visitor, gate):
    """A job that is running, and stays so until the gate file exists."""
    job = visitor.api("trials/", {"until": str(gate)})["job"]
    until(lambda: visitor.api(f"jobs/{job}/")["progress"] == 0.5)
    return job


def test_log_lines_tie_a_job_to_the_request_that_started_it(site, visitor):
    answer = visitor.post("/api/v1/trials/", json={})
    visitor.result(answer.json())
    lines = [json.loads(line) for line in site.log.read_text().splitlines() if line[:1] == "{"]
    started = next(line for line in lines if line.get("job_id") == answer.json()["job"])
    assert started["request_id"] == answer.headers["X-Request-ID"]
    assert site.password not in site.log.read_text()


def test_a_job_survives_a_killed_worker_and_commits_once(site, visitor, tmp_path):
    job = held(visitor, tmp_path / "gate")
    for worker in site.workers():
        worker.kill()
    (tmp_path / "gate").touch()
    ended = visitor.ended(job)
    assert (ended["state"], ended["attempt"]) == ("done", 2)
    events = f"Event.objects.filter(action='trial.committed', object_id={job})"
    assert site.python(f"print({events}.count())") == "1"


def test_cancelling_frees_the_worker_without_restarting_it(site, visitor, tmp_path):
    until(site.is_up)
    workers = site.workers()
    job = held(visitor, tmp_path / "gate")
    assert visitor.api(f"jobs/{job}/cancel/", {})["state"] == "cancelled"
    visitor.result(visitor.api("trials/", {}))
    assert site.workers() == workers


def test_a_worker_that_no_longer_listens_is_replaced(site, visitor):
    until(site.is_up)
    visitor.result(visitor.api("trials/", {}))
    quick = min(site.workers(), key=psutil.Process.nice)
    quick.suspend()
    ended = visitor.ended(visitor.api("trials/", {})["job"])
    assert (ended["state"], ended["attempt"]) == ("done", 1)
    assert quick not in site.workers()


def test_a_job_that_kills_its_worker_fails_alone_and_a_stuck_one_is_stopped(visitor):
    stuck = visitor.api("trials/", {"sleep": 600, "queue": "long"})
    killer = visitor.api("trials/", {"crash": True})
    bystanders = [visitor.api("trials/", {"queue": queue}) for queue in ("quick", "long")]
    ended = visitor.ended(killer["job"])
    assert (ended["state"], ended["attempt"]) == ("failed", 3)
    assert "each of 3 attempts" in ended["error"]
    assert "time limit" in visitor.ended(stuck["job"])["error"]
    assert [visitor.ended(job["job"])["attempt"] for job in bystanders] == [1, 1]


def test_killing_the_server_leaves_no_worker_and_loses_no_job(site, visitor, tmp_path):
    job = held(visitor, tmp_path / "gate")
    workers = site.workers()
    site.kill()

    def gone(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(lambda: all(map(gone, workers)))
    (tmp_path / "gate").touch()
    site.environment["CALIBWEB_JOB_LEASE_SECONDS"] = "5"
    site.start()
    assert visitor.ended(job)["state"] == "done"
