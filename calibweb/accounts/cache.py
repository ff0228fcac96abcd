"""Where failed attempts are counted, for all web processes together."""

import json
import pickle
import zlib
from pathlib import Path
from typing import Any

from django.core.cache import caches
from django.core.cache.backends.filebased import FileBasedCache
from django.core.cache.backends.redis import RedisCache
from filelock import FileLock
from redis import RedisError


class FolderCache(FileBasedCache):
    """For the processes that share a data folder."""

    def __init__(self, folder: str, params: dict[str, Any]) -> None:
        super().__init__(folder, params)
        self.lock = FileLock(Path(folder, "lock"))

    def get(self, key: str, default: Any = None, version: int | None = None) -> Any:
        """A power cut can leave a file of zeros, which must not keep everyone from signing in."""
        try:
            return super().get(key, default, version)
        except (pickle.UnpicklingError, zlib.error):
            return default

    def has_key(self, key: str, version: int | None = None) -> bool:
        return self.get(key, version=version) is not None

    def add(self, *args: Any, **kwargs: Any) -> bool:
        """Only one of two simultaneous callers may win, or a code could be used twice."""
        with self.lock:
            return super().add(*args, **kwargs)

    def _cull(self) -> None:
        """Guesses at new names must not push old counts out. Tidying removes what has expired."""


class SharedCache(RedisCache):
    """While Redis is down each data folder counts for itself, so that people can still sign in."""

    def __init__(self, server: str, params: dict[str, Any]) -> None:
        # Unpickling would let whoever can write to Redis run code that reads the audit key.
        options = {"serializer": json, "socket_timeout": 1, "socket_connect_timeout": 1}
        super().__init__(server, params | {"OPTIONS": options})

    def get(self, *args: Any, **kwargs: Any) -> Any:
        return self._either("get", *args, **kwargs)

    def set(self, *args: Any, **kwargs: Any) -> Any:
        return self._either("set", *args, **kwargs)

    def add(self, *args: Any, **kwargs: Any) -> Any:
        return self._either("add", *args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> Any:
        return self._either("delete", *args, **kwargs)

    def _either(self, method: str, *args: Any, **kwargs: Any) -> Any:
        try:
            return getattr(super(), method)(*args, **kwargs)
        except RedisError:
            return getattr(caches["local"], method)(*args, **kwargs)
