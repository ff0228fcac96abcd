"""Fitted objects as JSON and NumPy arrays in one zip file. Nothing is pickled.

The names of stored classes and of their fields are part of the file format.
"""

import dataclasses
import json
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, dataclass_transform

import numpy as np

from analytics.declaration import Declaration
from analytics.errors import InputError

FORMAT_VERSION = 2
LARGEST_FILE = 4 << 30  # bytes, unpacked

File = str | Path | IO[bytes]


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Stored:
    """A frozen dataclass of arrays, plain values, declarations and other stored objects."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, frozen=True, kw_only=True, eq=False, repr=False)

    def __repr__(self) -> str:
        """Its plain numbers and the shapes of its arrays."""
        shown = [
            f"{name} {value.shape}" if isinstance(value, np.ndarray) else f"{name} {value:.4g}"
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray | int | float)
        ]
        return f"<{type(self).__name__}: {', '.join(shown)}>"


def write(root: Stored, file: File) -> None:
    """Equal objects give equal bytes, so that a file's digest identifies its content."""
    arrays: list[np.ndarray] = []
    document = {"format": "calibweb", "version": FORMAT_VERSION, "root": _encode(root, arrays)}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(document, indent=1))
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read(file: File) -> Any:
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_FILE:
                raise InputError("The model file unpacks to more than 4 GB, which is the limit.")
            document = json.loads(archive.read("model.json"))
            if document["version"] > FORMAT_VERSION:
                raise InputError(
                    f"The model file has format version {document['version']}, and this CalibWeb"
                    f" reads up to {FORMAT_VERSION}. Upgrade to a newer CalibWeb."
                )
            classes = _subclasses(Stored) | _subclasses(Declaration)
            return _decode(document["root"], archive, classes)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The model file is damaged or is not a .calib file ({error}). Export it again."
        ) from error


def _subclasses(base: type) -> dict[str, type]:
    found = {base.__name__: base}
    subclass: type
    for subclass in base.__subclasses__():
        found |= _subclasses(subclass)
    return found


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    match value:
        case np.ndarray():
            arrays.append(value)
            return {"array": f"{len(arrays) - 1}.npy"}
        case np.generic():
            return value.item()
        case Declaration():
            return {"declaration": type(value).__name__, "fields": value.model_dump(mode="json")}
        case Stored():
            names = [field.name for field in dataclasses.fields(value)]  # type: ignore[arg-type]
            fields = {name: _encode(getattr(value, name), arrays) for name in names}
            return {"class": type(value).__name__, "fields": fields}
        case dict():
            return {"fields": {key: _encode(item, arrays) for key, item in value.items()}}
        case list() | tuple():
            return [_encode(item, arrays) for item in value]
    return value


def _decode(value: Any, archive: zipfile.ZipFile, classes: dict[str, Any]) -> Any:
    match value:
        case {"array": name}:
            with archive.open(name) as member:
                return np.lib.format.read_array(member, allow_pickle=False)
        case {"declaration": name, "fields": fields}:
            return classes[name].model_validate(fields)
        case {"fields": fields}:
            decoded = {key: _decode(item, archive, classes) for key, item in fields.items()}
            return classes[value["class"]](**decoded) if "class" in value else decoded
        case list():
            return [_decode(item, archive, classes) for item in value]
    return value
