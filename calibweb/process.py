"""What every process of CalibWeb shares. Importing it does not load Django."""

import gc
import os


class CommandFailed(Exception):
    """Ends a command with this message and a non-zero status."""


def printable(line: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in line)


def setup_django() -> None:
    """Load the installation's settings and apps. Import models and services only after this."""
    import django
    from django.core.exceptions import ImproperlyConfigured

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibweb.settings")
    os.umask(0o077)  # the database and the files are for this account alone
    gc.disable()  # imports leave little garbage, and looking for it takes a fifth of their time
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise CommandFailed(error) from error
    finally:
        gc.freeze()
        gc.enable()
