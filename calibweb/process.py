"""What every process of CalibWeb shares. Importing it does not load Django."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


class CommandFailed(Exception):
    """Ends a command with this message and a non-zero status."""


def printable(line: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in line)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """For imports and migrations, which spend a quarter of their time on looking for garbage."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def setup_django() -> None:
    """Load the installation's settings and apps. Import models and services only after this."""
    import django
    from django.core.exceptions import ImproperlyConfigured

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibweb.settings")
    os.umask(0o077)  # the database and the files are for this account alone
    try:
        with seldom_collecting():
            django.setup()
            gc.freeze()
    except ImproperlyConfigured as error:
        raise CommandFailed(error) from error
