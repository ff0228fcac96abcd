import json
import re
import socket
import sys
from http.client import HTTPConnection

import pytest
import requests

from tests.servers import ROOT, Installation, idle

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
            "Choose another with --port"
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
