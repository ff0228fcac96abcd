"""`calibweb verify`. It only reads, so it is safe on a running installation and on evidence."""

import argparse

from calibweb.commands import CommandFailed, setup_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> None:
    setup_django()
    from calibweb import installation
    from calibweb.workspace.verification import verify

    installation.require_current()
    findings = verify()
    if findings.problem_count:
        raise CommandFailed("\n  ".join([f"{findings}:", *findings.problems]))
    print(f"Verified: {findings}.")
