"""Files and arrays that never change, stored under their SHA-256 digest.

Store a file before the transaction that refers to it: a failure then leaves at worst a file that
nothing uses, and never a record without its file.
"""

import hashlib
import io
import os
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from numpy.typing import NDArray

from calibweb.server.permissions import restrict_on_windows

PIECE_BYTES = 500_000

DRAFT = ".calibweb-draft-"
LONGEST_PAUSE = 24 * 3600  # seconds, after which a draft can have no writer left


class DamagedFile(Exception):
    """A stored file no longer has the content that its name promises."""


@contextmanager
def replacing(path: Path, *, in_data_folder: bool = True) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all, and that only its owner may read.

    On Windows a file has the rights of its folder, and only the data folder's are private.
    """
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=DRAFT)
    try:
        with os.fdopen(descriptor, "wb") as output:
            if not in_data_folder:
                restrict_on_windows(Path(draft))
            yield output
            output.flush()
            if output.tell():  # an empty file, such as a checkpoint, has nothing to lose
                os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def remove_stale(paths: Iterable[Path]) -> None:
    """Such as the draft that a process leaves when it is killed while `replacing` a file."""
    for path in paths:
        with suppress(FileNotFoundError, PermissionError):  # another's, in a shared folder
            if path.is_file() and time.time() - path.stat().st_mtime > LONGEST_PAUSE:
                path.unlink()


class AtomicStorage(FileSystemStorage):
    """A folder in which, as in S3, a file appears whole or not at all, and saving replaces."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as output:
            output.writelines(content.chunks())
        return name


def storage_name(digest: str) -> str:
    return f"sha256/{digest[:2]}/{digest}"


def store_stream(stream: IO[bytes] | File) -> str:
    """Store all of a seekable binary file, such as an upload, and return its digest."""
    content = File(stream)
    checksum = hashlib.sha256()
    for chunk in content.chunks():
        checksum.update(chunk)
    digest = checksum.hexdigest()
    if not default_storage.exists(storage_name(digest)):
        default_storage.save(storage_name(digest), content)
    return digest


def store_bytes(content: bytes) -> str:
    return store_stream(io.BytesIO(content))


def store_array(array: NDArray[Any]) -> str:
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(array, order="C"), allow_pickle=False)
    return store_stream(buffer)


def open_stream(digest: str) -> File:
    """Open a stored file to pass it on in pieces. Unlike `read_bytes`, this does not check it."""
    return default_storage.open(storage_name(digest))


def read_bytes(digest: str) -> bytes:
    with open_stream(digest) as stream:
        content: bytes = stream.read()
    _require_match(hashlib.sha256(content).hexdigest(), digest)
    return content


def read_array(digest: str) -> NDArray[Any]:
    """Read-only, since it is a view of the checked bytes: a copy would double the memory."""
    stream = io.BytesIO(content := read_bytes(digest))
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape)


def read_in_pieces(digest: str, width: int) -> Iterator[NDArray[np.float64]]:
    """A stored matrix, some rows at a time. Trust none of them until the last has been taken."""
    row_bytes = 8 * width
    with open_stream(digest) as stream:
        start = stream.read(10)  # of a .npy file, which ends in the length of its header
        checksum = hashlib.sha256(start + stream.read(int.from_bytes(start[8:], "little")))
        while piece := stream.read(row_bytes * (PIECE_BYTES // row_bytes + 1)):
            checksum.update(piece)
            yield np.frombuffer(piece, count=len(piece) // row_bytes * width).reshape(-1, width)
    _require_match(checksum.hexdigest(), digest)


def _require_match(found: str, digest: str) -> None:
    if found != digest:
        raise DamagedFile(f"The stored file {digest} has changed. Restore it from a backup.")
