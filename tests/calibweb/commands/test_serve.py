import importlib.metadata
import json
import re
import socket
import sys
from http.client import HTTPConnection
from pathlib import Path

import pytest
import requests

from calibweb.operations.installation import sole_server
from calibweb.process import CommandFailed
from tests.servers import ROOT, Installation, free_port, idle

WEAK = "too easy to guess"


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["--host", "0.0.0.0"], {}, "needs a TLS proxy"),
        ([], {"CALIBWEB_BASE_URL": "http://calibweb.example.org"}, "must begin with https://"),
        ([], {"CALIBWEB_BASE_URL": "calibweb.example.org"}, "must be an address"),
        ([], {"CALIBWEB_SECRET_KEY": "change me"}, WEAK),
        ([], {"CALIBWEB_AUDIT_KEY": "a" * 60}, WEAK),
    ],
)
def test_unsafe_settings_stop_the_start_with_one_message(arguments, variables, message):
    with idle(Installation(**variables)) as site:
        refused = site.run("serve", "--port", site.port, *arguments)
    assert refused.returncode == 1
    assert message in refused.stderr
    assert len(refused.stderr.splitlines()) == 1


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, idle(Installation()) as site:
        assert (
            "If CalibWeb is running there already"
            in site.run("serve", "--port", taken.getsockname()[1]).stderr
        )


def test_the_deployment_checks_pass_behind_a_tls_proxy():
    with idle(Installation(CALIBWEB_BASE_URL="https://calibweb.example.org")) as site:
        manage = [sys.executable, ROOT / "manage.py"]
        checked = site.run("check", "--deploy", "--fail-level", "WARNING", command=manage)
    assert checked.returncode == 0, checked.stderr


@pytest.mark.parametrize("asking", [{}, {"Expect": "100-continue"}])
def test_too_large_an_upload_is_refused_before_it_is_sent(live, asking):
    connection = HTTPConnection("127.0.0.1", live.port, timeout=20)
    connection.request("POST", "/api/v1/datasets/", headers={"Content-Length": 2**31} | asking)
    with connection.getresponse() as answer:
        assert (answer.status, json.load(answer)["code"]) == (413, "too_large")


def test_a_new_installation_from_its_first_start_to_an_upgrade():
    with Installation() as site:
        for name in ("secret.key", "audit.key", "db.sqlite3"):
            assert (site.data / name).stat().st_mode & 0o777 == 0o600
        link = re.search(r"first account at (\S+)", site.log.read_text())[1]
        assert requests.get(link).status_code == 200
        site.stop()
        assert site.process.returncode == 0

        site.python(
            "User.objects.create(username='ada');"
            "from django.core.management import call_command;"
            "call_command('migrate', 'sessions', 'zero')"
        )
        assert "older version" in site.run("reset-password", "ada", "--reason", "Lost").stderr
        assert "holds real data" in site.run("serve", "--demo", "--port", site.port).stderr
        site.start()
        assert site.log.read_text().count("first account") == 1
        [backup] = (site.data / "backups").iterdir()

        with idle(Installation()) as copy:
            assert copy.run("restore", backup).stderr == ""
            found = copy.python("print(User.objects.get().username, Session.objects.count())")
        assert found == "ada 0"


def test_a_worker_with_another_key_or_other_storage_does_not_start(live):
    database = f"sqlite:///{live.data / 'db.sqlite3'}"
    with idle(Installation(DATABASE_URL=database)) as elsewhere:
        assert "another audit key" in elsewhere.run("worker").stderr
        elsewhere.environment["CALIBWEB_AUDIT_KEY"] = (live.data / "audit.key").read_text()
        assert "file storage is empty" in elsewhere.run("worker").stderr


def test_no_module_of_the_current_folder_is_imported(empty_database):
    site = Installation("--web", 2).holding(empty_database)
    names = {*sys.stdlib_module_names, *importlib.metadata.packages_distributions(), "analytics"}
    for name in filter(str.isidentifier, names):
        (site.folder / f"{name}.py").write_text(f"open('imported-{name}', 'w')")
    site.command = (Path(sys.executable).with_name("calibweb"),)
    with site:
        assert [path.name for path in site.folder.glob("imported-*")] == []


def test_one_server_has_the_data_folder_until_it_dies(empty_database):
    with Installation().holding(empty_database) as site:
        for command in (["serve", "--port", free_port()], ["restore", "any.zip"]):
            refused = site.run(*command)
            assert refused.returncode == 1
            assert f"already running on the data folder {site.data}" in refused.stderr
        site.add_people()
        for command in (["backup", "new.zip"], ["verify"]):
            assert site.run(*command).returncode == 0
        with idle(Installation(CALIBWEB_DATA_DIR=str(site.data))) as more:
            more.launch([*more.command, "worker", "--long", 0, "--quick", 1], env=more.environment)
            more.wait_until(more.workers)
        site.kill()
        site.start()


def test_servers_that_share_redis_may_share_the_data_folder(settings):
    settings.REDIS_URL = "redis://unused"
    with sole_server(), sole_server():
        settings.REDIS_URL = ""
        with sole_server(), pytest.raises(CommandFailed, match="already running"):
            settings.REDIS_URL = "redis://unused"
            sole_server().__enter__()
