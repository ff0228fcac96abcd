import json
import zipfile

import pytest

from calibweb.cli import main
from tests.servers import Installation, idle, until

EVERY_ROW = """
from django.core.management import call_command
call_command("dumpdata", all=True, exclude=["sessions", "jobs.worker"])
"""


@pytest.fixture(scope="module")
def backup(live, tmp_path_factory):
    """An archive of the running demo, and the rows that it had."""
    visitor = live.sign_in("analyst")
    until(lambda: not any(visitor.api(f"jobs/?state={s}")["count"] for s in ("queued", "running")))
    path = tmp_path_factory.mktemp("backup") / "demo.zip"
    done = live.run("backup", path)
    assert done.returncode == 0, done.stderr
    return path, json.loads(live.python(EVERY_ROW))


def stored(site):
    folder = site.data / "files" / "sha256"
    return {path.name: path.read_bytes() for path in folder.glob("*/*")}


def test_a_backup_is_for_its_owner_alone_and_never_replaces_a_file(live, backup):
    path, _ = backup
    assert path.stat().st_mode & 0o777 == 0o600
    assert "exists already" in live.run("backup", path).stderr


def test_every_row_and_file_survives_a_move_to_postgresql_and_back(live, backup, postgresql):
    path, rows = backup
    with idle(Installation(DATABASE_URL=postgresql.new_database())) as server:
        assert server.run("restore", path).stderr == ""
        assert server.run("backup", "again.zip").stderr == ""
        with idle(Installation()) as laptop:
            assert laptop.run("restore", server.folder / "again.zip").stderr == ""
            restored = json.loads(laptop.python(EVERY_ROW))
            added = [
                row for row in restored if row["fields"].get("action") == "installation.restored"
            ]
            assert len(added) == 2
            assert [row for row in restored if row not in added] == rows
            assert stored(laptop) == stored(live)
            verified = laptop.run("verify")
            assert verified.returncode == 0, verified.stdout + verified.stderr


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(SystemExit, match=r"no folder “.*nowhere”"):
        main(["backup", str(tmp_path / "nowhere" / "backup.zip")])


def test_a_restore_never_overwrites_data(live, backup):
    refused = live.run("restore", backup[0])
    assert refused.returncode == 1
    assert "already holds data" in refused.stderr


def cut_short(path, copy):
    copy.write_bytes(path.read_bytes()[:-100])


def from_the_future(path, copy):
    manifest = json.loads(zipfile.Path(path, "manifest.json").read_text())
    manifest["migrations"].append(["jobs", "9999_later"])
    with zipfile.ZipFile(copy, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))


@pytest.mark.parametrize(
    ("spoil", "message"), [(cut_short, "not a whole CalibWeb backup"), (from_the_future, "newer")]
)
def test_an_unusable_archive_restores_nothing(backup, tmp_path, spoil, message):
    spoil(backup[0], tmp_path / "copy.zip")
    with idle(Installation()) as site:
        refused = site.run("restore", tmp_path / "copy.zip")
        assert message in refused.stderr
        assert len(refused.stderr.splitlines()) == 1
        assert not (site.data / "files").exists()
