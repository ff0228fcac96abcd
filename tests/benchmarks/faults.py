"""100 mixed jobs, 100 samples of a product and some signatures, while each part is killed in turn.

Then the survivor is backed up, and restored into an empty installation on the other database.
"""

import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import requests

from tests.benchmarks.deployments import HEAVY, Deployment, exactly, report
from tests.benchmarks.intake import Intake
from tests.routine_use import new_samples
from tests.servers import Installation, PostgreSQL, idle, until
from tests.simulation import mixtures

JOBS = 100
CLIENTS = 4
POINTS = 300
ONE_ROW_EACH = {
    "calibrations.calibrate": "calibrations.Calibration",
    "registry.recompute": "registry.Recomputation",
    "exports.write": "exports.ModelExport",
    "planning.choose": "planning.LabList",
    "routine.compare_transfer": "routine.Transfer",
}
PRODUCT_ROWS = """
import json
for model in (ProductVersion, ProductSignature, Sample):
    rows = list(model._base_manager.order_by("pk").values())
    print(json.dumps(rows, sort_keys=True, default=str))
"""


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


def submit_jobs(visitor, intake, drift, numbers, accepted):
    version, product = intake.data, {"product_version": intake.version["id"]}
    for number in numbers:
        request = [
            (visitor.upload, 1, mixtures(60, 200, seed=number), f"Upload {number}"),
            (visitor.calibrate, version, "c1"),
            (visitor.calibrate, version, "c2", HEAVY),
            (visitor.calibrate, version, "c3", {"model": {"kind": "pcr"}}),
            (visitor.api, "model-versions/1/recompute/", {}),
            (visitor.api, "model-exports/", product | {"format": "xlsx"}),
            (visitor.api, "lab-lists/", {"library": version, "new_spectra": version + 1}),
            (visitor.api, "transfers/", drift),
            (visitor.api, "inspection-archives/", product),
        ][number % 9]
        accepted.append(job := persistently(*request)["job"])
        scan = new_samples(1, f"F{number}-", seed=number, points=POINTS)
        persistently(partial(intake.analyse, idempotency_key=f"key-{number}"), visitor, scan)
        persistently(visitor.ended, job, 120, 0.25)


def faults(deployment):
    site = deployment.site

    def kill_children():
        for process in (*site.workers(), *site.further_web_processes()):
            process.kill()

    def restart(server, stop):
        stop()
        time.sleep(2)
        server.start()

    yield kill_children
    yield lambda: restart(site, site.kill)
    if deployment.kind == "postgresql":
        yield lambda: restart(deployment.redis, deployment.redis.kill)
        yield lambda: restart(deployment.database, deployment.database.stop)


def measure(kind):
    with Deployment(kind) as deployment, ThreadPoolExecutor(CLIENTS) as pool:
        site = deployment.site
        analyst, reviewer = site.sign_in("analyst"), site.sign_in("reviewer")
        intake = Intake(deployment, analyst, reviewer, mixtures(150, POINTS))
        analyst.result(analyst.upload(1, new_samples(40, "W", 2, points=POINTS), "For the wet lab"))
        drift = intake.add_drifting_instrument(new_samples(24, points=POINTS))
        results, calibration = analyst.api("routine-results/")["count"], intake.calibrations[0]
        site.release(analyst, reviewer, calibration, "To recompute")
        visitors = [site.sign_in("analyst") for _ in range(CLIENTS)]
        accepted, planned = [], list(faults(deployment))
        wave = JOBS // len(planned)
        for signed, fault in enumerate(planned, 1):
            model = site.release(analyst, reviewer, calibration, f"Model {signed}")
            analyst.predict(model, mixtures(1, POINTS, seed=signed))
            numbers = range(len(accepted), len(accepted) + wave)
            clients = [
                pool.submit(submit_jobs, visitor, intake, drift, numbers[k::CLIENTS], accepted)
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
        for job_kind, table in ONE_ROW_EACH.items():
            yield exactly(f"{table}, as jobs done", rows[table], kinds[job_kind])
        # A transfer makes a data set for each constituent, and a product's signature signs each.
        data_sets = kinds["datasets.import"] + 2 * kinds["routine.compare_transfer"]
        yield exactly("datasets.DataSet, as jobs done", rows["datasets.DataSet"], data_sets)
        yield exactly("Signatures, as acknowledged", rows["registry.Signature"], signed + 1 + 2)
        yield exactly("Routine results", rows["routine.Result"], results + signed + 2 * JOBS)
        yield from samples_once(deployment, analyst)
        yield exactly("Exit status of calibweb verify", site.run("verify").returncode, 0)
        yield from restored(deployment, before)


def samples_once(deployment, analyst):
    rows = analyst.api("routine-samples/?page_size=1000")["results"]
    scans = [row["scans"] for row in rows if row["sample"].startswith("F")]
    yield exactly("Samples of the product, each with one scan", scans.count(1), JOBS)
    until(lambda: not analyst.api("webhook-messages/?state=waiting")["count"], 300, 1)
    ids = defaultdict(set)
    for message in deployment.receiver.taken:
        if message["type"] == "sample.judged" and message["data"]["sample"].startswith("F"):
            ids[message["data"]["sample"]].add(message["id"])
    yield exactly(
        "Verdicts that reached the LIMS, under one id", [*map(len, ids.values())].count(1), JOBS
    )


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
    is_same = copy.python(PRODUCT_ROWS) == site.python(PRODUCT_ROWS)
    yield exactly("Restored: products and samples are the same", is_same, True)
    for command in ("verify", "selftest"):
        yield exactly(f"Restored: exit status of {command}", copy.run(command).returncode, 0)


if __name__ == "__main__":
    report(measure)
