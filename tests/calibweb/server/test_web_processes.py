"""A real server with two web processes. Suspending one leaves its requests to the other."""

import sqlite3
from contextlib import closing, contextmanager

import psutil
import pytest
import requests

from tests.servers import Installation, Visitor, idle, until

pytestmark = pytest.mark.xdist_group("web processes")


@pytest.fixture(scope="module")
def site(empty_database):
    with idle(Installation("--web", 2, "--quick", 0, "--long", 0)) as site:
        site.is_up = lambda: requests.get(f"{site.url}/accounts/login/", timeout=60).ok
        site.holding(empty_database).start()
        site.add_people()
        yield site


def web_processes(site):
    (second,) = until(site.further_web_processes)
    until(lambda: second.num_threads() > 1)  # until then it needs the first, for its socket
    return psutil.Process(site.process.pid), second


@contextmanager
def suspended(site, process):
    with closing(sqlite3.connect(site.data / "db.sqlite3", timeout=60)) as database:
        database.execute("BEGIN IMMEDIATE")  # so that the process is not stopped with this lock
        process.suspend()
        until(lambda: process.status() == psutil.STATUS_STOPPED)
    try:
        yield
    finally:
        process.resume()


def try_to_sign_in(site, password):
    visitor = Visitor(site.url)
    visitor.get("/accounts/login/")
    return visitor.post("/accounts/login/", data={"login": "reviewer", "password": password}).text


def test_a_client_is_not_tied_to_one_process(site):
    visitor = site.sign_in("analyst")
    for process in web_processes(site):
        with suspended(site, process):
            assert visitor.api("me/")["username"] == "analyst"


def test_failed_sign_ins_count_across_the_processes(site):
    first, second = web_processes(site)
    for process in (first, second, first, second, first):
        with suspended(site, process):
            assert "Too many" not in try_to_sign_in(site, "wrong")
    with suspended(site, second):
        assert "Too many" in try_to_sign_in(site, site.password)


def test_a_killed_process_is_replaced_and_none_outlives_the_server(site):
    first, second = web_processes(site)
    second.kill()
    until(lambda: "is replaced" in site.log.read_text())
    _, replacement = web_processes(site)
    with suspended(site, first):
        assert site.is_up()
    site.kill()
    until(lambda: not replacement.is_running() or replacement.status() == psutil.STATUS_ZOMBIE)


def test_a_server_needs_a_web_process():
    with idle(Installation()) as site:
        assert "at least one process" in site.run("serve", "--web", 0, "--port", site.port).stderr
