"""100 mixed jobs and some signatures, while each part of the installation is killed in turn.

Then the survivor is backed up, and restored into an empty installation on the other database.
"""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import requests

from tests.benchmarks.deployments import HEAVY, Deployment, exactly, report
from tests.servers import Installation, PostgreSQL, idle, until
from tests.simulation import mixtures

JOBS = 100
CLIENTS = 4


def persistently(request, *arguments):
    """Repeat a request until the server acknowledges it, as a person would."""

    def answer():
        with suppress(requests.RequestException):
            try:
                return request(*arguments)
            except AssertionError as refusal:
                if '"unavailable"' not in str(refusal):
                    raise

    return until(answer, 180, 0.3)


def submit_jobs(visitor, version, numbers, accepted):
    for number in numbers:
        request = [
            (visitor.upload, 1, mixtures(60, 200, seed=number), f"Upload {number}"),
            (visitor.calibrate, version, "c1"),
            (visitor.calibrate, version, "c2", HEAVY),
            (visitor.calibrate, version, "c3", {"model": {"kind": "pcr"}}),
            (visitor.api, "model-versions/1/recompute/", {}),
        ][number % 5]
        accepted.append(job := persistently(*request)["job"])
        persistently(visitor.ended, job, 120, 0.25)


def faults(deployment):
    site = deployment.site

    def kill_workers():
        for worker in site.workers():
            worker.kill()

    def restart(server, stop):
        stop()
        time.sleep(2)
        server.start()

    yield kill_workers
    yield lambda: restart(site, site.kill)
    if deployment.kind == "postgresql":
        yield lambda: restart(deployment.redis, deployment.redis.kill)
        yield lambda: restart(deployment.database, deployment.database.stop)


def measure(kind):
    with Deployment(kind) as deployment, ThreadPoolExecutor(CLIENTS) as pool:
        site = deployment.site
        analyst, reviewer = site.sign_in("analyst"), site.sign_in("reviewer")
        version = analyst.result(analyst.upload(1, mixtures(150, 300), "Shared"))
        calibration = analyst.result(analyst.calibrate(version))
        site.release(analyst, reviewer, calibration, "To recompute")
        visitors = [site.sign_in("analyst") for _ in range(CLIENTS)]
        accepted, planned = [], list(faults(deployment))
        wave = JOBS // len(planned)
        for signed, fault in enumerate(planned, 1):
            model = site.release(analyst, reviewer, calibration, f"Model {signed}")
            analyst.predict(model, mixtures(1, 300, seed=signed))
            numbers = range(len(accepted), len(accepted) + wave)
            clients = [
                pool.submit(submit_jobs, visitor, version, numbers[k::CLIENTS], accepted)
                for k, visitor in enumerate(visitors)
            ]
            until(lambda due=numbers[CLIENTS]: len(accepted) > due)
            until(lambda: analyst.api("jobs/?state=running")["count"], pause=0.02)
            fault()
            for client in clients:
                client.result()

        # A request whose answer was lost may have made a job too, and that one counts as well.
        def every_job():
            jobs = analyst.api("jobs/?page_size=1000")["results"]
            return all(job["finished_at"] for job in jobs) and jobs

        jobs = until(every_job)
        done = [job for job in jobs if job["state"] == "done"]
        for job in jobs:
            if job["error"]:
                print(job["kind"], job["error"])
        kinds = Counter(job["kind"] for job in done)
        yield exactly("Accepted jobs that are done", sum(j["id"] in accepted for j in done), JOBS)
        interrupted = sum(job["attempt"] > 1 for job in jobs)
        yield "Jobs that a fault interrupted", interrupted, "some", interrupted > 0
        rows = (before := site.snapshot())["rows"]
        for what, table, expected in (
            ("Data sets, as their jobs", "datasets.DataSet", kinds["datasets.import"]),
            ("Calibrations", "calibrations.Calibration", kinds["calibrations.calibrate"]),
            ("Recomputations", "registry.Recomputation", kinds["registry.recompute"]),
            ("Signatures, as acknowledged", "registry.Signature", signed + 1),
            ("Routine results", "routine.Result", signed),
        ):
            yield exactly(what, rows[table], expected)
        yield exactly("Exit status of calibweb verify", site.run("verify").returncode, 0)
        yield from restored(deployment, before)


def restored(deployment, before):
    site, stack, variables = deployment.site, deployment.stack, {}
    assert site.run("backup", "backup.zip").stderr == ""
    if deployment.kind == "embedded":
        variables["DATABASE_URL"] = stack.enter_context(PostgreSQL()).url
    copy = stack.enter_context(idle(Installation(**variables)))
    assert copy.run("restore", site.folder / "backup.zip").stderr == ""
    after = copy.snapshot()
    for part in ("digests", "signatures", "predictions"):
        same = sum(after[part].get(name) == value for name, value in before[part].items())
        yield exactly(f"Restored: {part} that are the same", same, len(before[part]))
    yield exactly("Restored: exit status of calibweb selftest", copy.run("selftest").returncode, 0)


if __name__ == "__main__":
    report(measure)
