import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.cache import cache

from calibweb.accounts.cache import FolderCache
from calibweb.server.hooks import hook


def test_only_one_of_several_simultaneous_callers_adds_a_key(tmp_path):
    def added(_):
        own = FolderCache(str(tmp_path), {})
        return sum(own.add(f"code{number}", "used") for number in range(100))

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(added, range(4))) == 100


def test_new_keys_push_no_old_one_out(tmp_path):
    counts, keys = FolderCache(str(tmp_path), {}), [f"name{number}" for number in range(400)]
    counts.set_many(dict.fromkeys(keys, 1))
    assert len(counts.get_many(keys)) == len(keys)


def test_tidying_removes_old_counts(db, settings):
    cache.set("old", 1)
    for path in settings.ATTEMPTS_DIR.iterdir():
        os.utime(path, (time.time() - 2 * 86400,) * 2)
    cache.set("new", 2)
    hook("tidy_storage")
    assert cache.get_many(["old", "new"]) == {"new": 2}


@pytest.mark.parametrize("intact", [0, 25])
def test_a_damaged_count_is_forgotten(tmp_path, intact):
    counts = FolderCache(str(tmp_path), {})
    counts.set("name", [1.0, 2.0])
    (path,) = tmp_path.glob("*.djcache")
    path.write_bytes(path.read_bytes()[:intact].ljust(path.stat().st_size, b"\0"))
    assert counts.get("name", []) == []
    assert counts.add("name", [3.0])
