"""The files of an import: folders listed, and ZIP and gzip files opened in memory."""

import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from analytics.errors import InputError
from analytics.io.limits import MAX_BYTES, check_bytes

_UNPACKING_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_GZIP = b"\x1f\x8b"
_BEST_PACKING = 10  # tables of spectra shrink to about a third
_WORKBOOK_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml"}
_PROCSPEC_PART = "OOIVersion.txt"


@dataclass(frozen=True)
class Source:
    """A named file. A stream must be seekable, and is read from its start."""

    name: str
    content: bytes | IO[bytes] | Path

    def read(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content
        if isinstance(self.content, Path):
            return self.content.read_bytes()
        self.content.seek(0)
        return self.content.read()

    def size(self) -> int:
        if isinstance(self.content, bytes):
            return len(self.content)
        if isinstance(self.content, Path):
            return self.content.stat().st_size
        self.content.seek(0, os.SEEK_END)
        return self.content.tell()


@dataclass(frozen=True)
class Member:
    """One file to read, from a source or from inside it."""

    name: str
    size: int
    read: Callable[[], bytes]


def sources_at(paths: list[Path]) -> list[Source]:
    """The files at these paths and in these folders, by name; by path where names repeat."""
    found = []
    for path in paths:
        if not path.exists():
            raise InputError(f'There is no file or folder "{path}". Check the path.')
        inside = [file for file in sorted(path.rglob("*")) if file.is_file()]
        found += [(file.relative_to(path).as_posix(), file) for file in inside]
        found += [] if path.is_dir() else [(path.name, path)]
    unique = len(dict(found)) == len(found)
    return [
        Source(name if unique else file.as_posix(), file)
        for name, file in found
        if not is_clutter(name) or file in paths
    ]


def members(source: Source) -> Iterator[Member]:
    """The source itself, or the files in it. Their names are only ever labels, never paths."""
    check_bytes(source.size())
    archive = _archive(source)
    if archive is None:
        yield Member(source.name, source.size(), lambda: _unpacked(source.read))
        return
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        if not entry.is_dir() and not is_clutter(entry.filename):
            read = partial(_unpacked, partial(_member_bytes, archive, entry))
            yield Member(f"{source.name}/{entry.filename}", entry.file_size, read)


def unpacked_size(stream: IO[bytes]) -> int:
    """What a ZIP file, a workbook or a gzip file says that it holds. 0 for any other file."""
    stream.seek(0)
    start, declared = stream.read(2), 0
    with suppress(*_UNPACKING_ERRORS):
        if start == _GZIP:
            # The last bytes hold the size, or anything at all if the file was cut short.
            most = _BEST_PACKING * stream.seek(-4, os.SEEK_END)
            declared = min(int.from_bytes(stream.read(4), "little"), most)
        elif start == b"PK":
            declared = sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist())
    return declared if declared <= MAX_BYTES else 0  # more is never unpacked


def _archive(source: Source) -> zipfile.ZipFile | None:
    content = source.content
    try:
        archive = zipfile.ZipFile(io.BytesIO(content) if isinstance(content, bytes) else content)
    except _UNPACKING_ERRORS:
        return None
    check_bytes(sum(entry.file_size for entry in archive.infolist()))
    is_one_file = is_workbook(archive) or _PROCSPEC_PART in archive.namelist()
    return None if is_one_file or not archive.infolist() else archive


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())


def _member_bytes(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    # The other methods cannot be stopped at the declared size.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
        raise InputError("it has a password or an unusual compression")
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)


def _unpacked(read: Callable[[], bytes]) -> bytes:
    try:
        data = read()
        if not data.startswith(_GZIP):
            return data
        size = gzip.GzipFile(fileobj=io.BytesIO(data)).seek(MAX_BYTES + 1)  # keeps nothing
        data = gzip.decompress(data) if size <= MAX_BYTES else b""
    except _UNPACKING_ERRORS as error:
        raise InputError(f"The file cannot be opened: {error}. Copy or pack it again.") from error
    check_bytes(size)
    return data


def is_clutter(name: str) -> bool:
    """What operating systems and Excel leave in folders."""
    path = PurePosixPath(name)
    return (
        "__MACOSX" in path.parts
        or path.name.startswith(("._", "~$"))
        or path.name.lower() in (".ds_store", "thumbs.db", "desktop.ini")
    )
