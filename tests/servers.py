"""Real servers on loopback, private to one test or benchmark."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import psutil
import psycopg
import pytest
import redis
import requests

from analytics.io import write_spectra

ROOT = Path(__file__).resolve().parent.parent


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    return found or pytest.skip(f"{name} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=120, pause=0.05):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s in vain"
        time.sleep(pause)
    return value


class Server:
    """A process that can be stopped and started again on the same port and folder."""

    process = None

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="calibweb-server-"))
        self.log = self.folder / "log"

    def launch(self, command, **options):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=log, stderr=log, cwd=self.folder, **options
            )

    def wait_until(self, answers):
        def ready():
            assert self.process.poll() is None, self.log.read_text()
            with suppress(OSError, psycopg.OperationalError, redis.RedisError):
                return answers()

        until(ready, 300, 0.2)

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Redis(Server):
    """It saves nothing, so a restart loses all its data."""

    def start(self):
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.launch(
            [program("redis-server"), "--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        )
        self.wait_until(redis.Redis.from_url(self.url).ping)


class PostgreSQL(Server):
    def start(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        tools = Path(program("initdb", *debian)).parent
        owner = {}
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # PostgreSQL refuses to run as root
            owner = {"user": "nobody"}
            shutil.chown(self.folder, "nobody")
        data = self.folder / "data"
        if not data.exists():
            options = ["-U", "calibweb", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
            self.launch([tools / "initdb", *options, data], **owner)
            assert self.process.wait() == 0, self.log.read_text()
        self.url = f"postgresql://calibweb@127.0.0.1:{self.port}/postgres"
        address = ["-h", "127.0.0.1", "-p", self.port, "-k", ""]
        self.launch([tools / "postgres", "-D", data, *address], **owner)
        self.wait_until(lambda: psycopg.connect(self.url).close() or True)

    def stop(self):
        """Stop at once, with no checkpoint, as in a crash."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()

    def new_database(self):
        name = f"db_{uuid.uuid4().hex}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url.removesuffix("postgres") + name


class SeaweedFS(Server):
    """An S3 server with one bucket. `variables` point an installation at it."""

    def start(self):
        key, secret = uuid.uuid4().hex, uuid.uuid4().hex
        self.variables = {
            "CALIBWEB_S3_URL": f"http://127.0.0.1:{self.port}",
            "CALIBWEB_S3_BUCKET": "calibweb",
            "CALIBWEB_S3_ACCESS_KEY": key,
            "CALIBWEB_S3_SECRET_KEY": secret,
        }
        options = {
            "ip": "127.0.0.1",
            "dir": self.folder,
            "master.telemetry": "false",
            "master.peers": "none",
            "volume.minFreeSpace": 0,
            "filer.localSocket": self.folder / "filer.sock",
            "s3": "true",
            "s3.localSocket": self.folder / "s3.sock",
            "s3.port": self.port,
            "s3.port.grpc": free_port(),
            "s3.port.iceberg": 0,
        }
        for part in ("master", "volume", "filer"):
            options |= {f"{part}.port": free_port(), f"{part}.port.grpc": free_port()}
        self.launch(
            [program("weed"), "server", *(f"-{name}={value}" for name, value in options.items())],
            env=os.environ | {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret},
        )
        self.wait_until(
            lambda: requests.get(self.variables["CALIBWEB_S3_URL"], timeout=5).status_code
        )
        self.bucket = boto3.resource(
            "s3",
            endpoint_url=self.variables["CALIBWEB_S3_URL"],
            region_name="us-east-1",
            aws_access_key_id=key,
            aws_secret_access_key=secret,
        ).create_bucket(Bucket="calibweb")

    def stop(self):
        """It would linger for ten seconds to hand over its volumes."""
        if self.process:
            self.kill()


class Installation(Server):
    """`calibweb serve` with these arguments and environment variables, in a folder of its own."""

    password = "a password for tests"
    command = (sys.executable, "-m", "calibweb")

    def __init__(self, *arguments, **variables):
        super().__init__()
        self.arguments = arguments
        self.url = f"http://127.0.0.1:{self.port}"
        self.data = self.folder / "data"
        ours = ("CALIBWEB_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(ours)},
            "PYTHONPATH": str(ROOT),
            "CALIBWEB_DATA_DIR": str(self.data),
            "CALIBWEB_DEMO_PASSWORD": self.password,
            **variables,
        }

    def holding(self, database):
        """Begin with a copy of this SQLite file, and so without the migrations that it has had."""
        self.data.mkdir(mode=0o700)
        shutil.copy(database, self.data / "db.sqlite3")
        return self

    def start(self):
        processes = ["--web", 1, "--quick", 1, "--long", 1]  # unless the arguments say otherwise
        command = [*self.command, "serve", "--port", self.port, *processes]
        self.launch([*command, *self.arguments], env=self.environment)
        self.wait_until(self.is_up)

    def is_up(self):
        return requests.get(f"{self.url}/healthz", timeout=30).status_code == 200

    def workers(self):
        return self.children("calibweb.jobs.worker")

    def further_web_processes(self):
        return self.children("--multiprocessing-fork")

    def children(self, argument):
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += [child] if argument in child.cmdline() else []
        return found

    def run(self, *arguments, command=None):
        """Run another calibweb command on this installation."""
        return subprocess.run(
            [*(command or self.command), *map(str, arguments)],
            env=self.environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def python(self, code):
        """Run code with this installation's models imported, and return what it prints."""
        shell = [sys.executable, ROOT / "manage.py", "shell", "-v", "0", "-c"]
        done = self.run(code, command=shell)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def release(self, analyst, reviewer, calibration, name):
        """Submit, sign and put in use. Returns the id of the named model."""
        body = {"calibration": calibration, "name": name, "purpose": "To be tested."}
        version = analyst.api("model-versions/", body)
        signature = {"username": "reviewer", "password": self.password, "meaning": "approve"}
        route = f"model-versions/{version['id']}"
        reviewer.api(f"{route}/sign/", signature | {"digest": version["digest"]})
        reviewer.api(f"{route}/put-in-use/", {})
        return version["model"]

    def snapshot(self):
        code = "import json, tests.releases.snapshot as s; print(json.dumps(s.snapshot()))"
        return json.loads(self.python(code))

    def add_people(self):
        """The demo's people and first project, without its data."""
        self.python("from calibweb import demo; demo.PARTS.clear(); demo.build()")

    def sign_in(self, username, password=None):
        visitor = Visitor(self.url)
        visitor.get("/accounts/login/")
        form = {"login": username, "password": password or self.password}
        answer = visitor.post("/accounts/login/", data=form, allow_redirects=False)
        assert answer.status_code == 302, answer.text
        return visitor


class Visitor(requests.Session):
    """A session for pages and the API alike. It takes paths, not whole addresses."""

    def __init__(self, url):
        super().__init__()
        self.url = url

    def request(self, method, path, **options):
        self.headers["X-CSRFToken"] = self.cookies.get("csrftoken")
        return super().request(method, self.url + path, **{"timeout": 120, **options})

    def api(self, route, body=None, **options):
        """GET an API route, or POST to it if there is anything to send. Returns the JSON."""
        method = "GET" if body is None and not options else "POST"
        answer = self.request(method, f"/api/v1/{route}", json=body, **options)
        assert answer.ok, f"{route}: {answer.status_code} {answer.text[:500]}"
        return answer.json()

    def ended(self, job, seconds=120, pause=0.05):
        def state():
            row = self.api(f"jobs/{job}/")
            return row["state"] not in ("queued", "running") and row

        return until(state, seconds, pause)

    def result(self, accepted):
        """Wait for the job in a 202 answer, and return the id of what it made."""
        job = self.ended(accepted["job"])
        assert job["state"] == "done", job["error"]
        return job["result"]

    def upload(self, project, spectra, name):
        files = {"files": ("spectra.csv", write_spectra(spectra, "csv"))}
        return self.api("datasets/", data={"project": project, "name": name}, files=files)

    def predict(self, model, spectra):
        files = {"files": ("spectra.csv", write_spectra(spectra, "csv"))}
        return self.api("routine-runs/", data={"model": model, "instrument": "NIR"}, files=files)

    def calibrate(self, version, target="c1", recipe=None):
        recipe = recipe or {"model": {"kind": "pls"}}
        body = {"dataset_version": version, "target": target, "recipe": recipe}
        return self.api("calibrations/", body)


@contextmanager
def idle(server):
    """Clean up after a server without starting it."""
    try:
        yield server
    finally:
        server.__exit__()
