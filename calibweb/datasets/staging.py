"""Files that wait for their import. Those of one request are kept end to end as one file."""

import tempfile
import uuid
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage

from analytics.io import Source
from analytics.io.sources import unpacked_size
from analytics.io.tables.fields import unused_name

Staged = list[dict[str, Any]]


def stage(uploaded: Sequence[File], earlier: Staged) -> Staged:
    """`earlier` and the new files. A name that is taken gets a number."""
    key, taken, added = f"uploads/{uuid.uuid4().hex}", {file["name"] for file in earlier}, []
    with tempfile.TemporaryFile() as joined:
        for file in uploaded:
            taken.add(name := unused_name(str(file.name), taken))
            sizes = {"size": file.size, "unpacked": unpacked_size(file)}
            added.append({"name": name, **sizes, "key": key})
            joined.writelines(file.chunks())
        default_storage.save(key, File(joined))
    return [*earlier, *added]


def size_to_read(staged: Staged) -> int:
    """A job's time and memory follow this: the files as they were sent, and what they hold."""
    return sum(file["size"] + file.get("unpacked", 0) for file in staged)  # 0.2.0 stored none


def sources(staged: Staged) -> list[Source]:
    found = []
    for key, files in groupby(staged, itemgetter("key")):
        with default_storage.open(key) as joined:
            found += [Source(file["name"], joined.read(file["size"])) for file in files]
    return found


def remove(staged: Staged) -> None:
    for key in {file["key"] for file in staged}:
        default_storage.delete(key)
