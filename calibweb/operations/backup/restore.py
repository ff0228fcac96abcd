"""Rebuilding an empty installation from a backup."""

import json
import os
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import transaction

from calibweb.audit import checkpoints
from calibweb.audit.services import record
from calibweb.jobs import sweeper
from calibweb.jobs.models import Worker
from calibweb.lims.webhooks.services import halt_after_restore
from calibweb.operations import installation
from calibweb.operations.backup import FORMAT, KEYS, MANIFEST, tables
from calibweb.process import CommandFailed, seldom_collecting
from calibweb.server import files


def restore(path: Path) -> str:
    """Return when the backup was made. Until its rows are in, a failed restore can be repeated."""
    if installation.in_use() or checkpoints.every():
        raise CommandFailed(
            f"The installation in {settings.DATA_DIR} already holds data, and a restore never "
            "overwrites any. Name an empty folder in CALIBWEB_DATA_DIR and, if you use one, an "
            "empty database in DATABASE_URL."
        )
    with installation.sole_server():  # a running server would go on with the old keys
        return rebuild(path)


@seldom_collecting()
def rebuild(path: Path) -> str:
    manifest = checked_manifest(path)
    with ZipFile(path) as archive:
        stored = [name for name in archive.namelist() if name.startswith("files/")]
        heads = {name for name in stored if name.startswith(f"files/{checkpoints.FOLDER}/")}
        restore_keys(archive)
        restore_files(archive, set(stored) - heads)
        restore_database(archive, manifest)
        restore_files(archive, heads)
    call_command("migrate", verbosity=0)
    halt_after_restore()
    for worker in Worker.objects.all():
        sweeper.retire(worker, crashed=False)
    made = str(manifest["time"])
    details = {"file": path.name, "made": made, "version": manifest["version"]}
    record(None, "installation.restored", None, f"restored the backup of {made}", after=details)
    return made


def checked_manifest(path: Path) -> dict[str, Any]:
    try:
        with ZipFile(path) as archive:
            manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
            manifest["migrations"] = list(map(tuple, manifest["migrations"]))
            if damaged := archive.testzip():
                raise BadZipFile(f"{damaged} has changed")
    except (BadZipFile, EOFError, KeyError, zlib.error) as error:
        raise CommandFailed(
            f"{path} is not a whole CalibWeb backup ({error}). Nothing was restored."
        ) from error
    known = installation.migrations().loader.disk_migrations
    if manifest["format"] > FORMAT or not known.keys() >= set(manifest["migrations"]):
        raise CommandFailed(
            f"This backup comes from CalibWeb {manifest['version']}, which is newer than this one. "
            "Restore it with that version or a later one."
        )
    return manifest


def restore_keys(archive: ZipFile) -> None:
    keys = {setting: archive.read(f"keys/{name}").decode() for setting, name in KEYS.items()}
    if os.environ.get("CALIBWEB_AUDIT_KEY") and keys["AUDIT_KEY"] != settings.AUDIT_KEY:
        raise CommandFailed(
            "CALIBWEB_AUDIT_KEY is not the key of this backup, so its trail would not verify. "
            "Unset the variable, or set it to the text of keys/audit.key in the archive."
        )
    for setting, name in KEYS.items():
        with files.replacing(settings.DATA_DIR / name) as output:
            output.write(keys[setting].encode())
    settings.AUDIT_KEY = keys["AUDIT_KEY"]


def restore_files(archive: ZipFile, names: set[str]) -> None:
    for name in names:
        with archive.open(name) as entry:
            content = File(entry)
            content.size = archive.getinfo(name).file_size
            default_storage.save(name.removeprefix("files/"), content)


def restore_database(archive: ZipFile, manifest: dict[str, Any]) -> None:
    """Build the schema that the backup had, and fill it."""
    if applied := installation.migrations().loader.applied_migrations:
        tables.drop([*tables.tables_after(sorted(applied)), "django_migrations"])
    executor = installation.migrations()
    wanted = set(manifest["migrations"])
    whole_plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate(
        [], [step for step in whole_plan if (step[0].app_label, step[0].name) in wanted]
    )
    known = tables.tables_after(manifest["migrations"])
    with transaction.atomic():
        for name, described in manifest["tables"].items():
            with archive.open(f"database/{name}.jsonl") as lines:
                tables.load(known[name], described["columns"], lines)
            if described["last"]:
                tables.set_last_id(known[name], described["last"])
