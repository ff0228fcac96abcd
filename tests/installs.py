"""Check that a wheel runs the demo outside the checkout, and that git installs the same files."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.servers import ROOT, Installation

PIP = [sys.executable, "-m", "pip", "--quiet"]


def run_demo(environment):
    site = Installation("--demo", PYTHONPATH="")
    site.command = (environment / "bin" / "calibweb",)
    with site:
        visitor = site.sign_in("analyst")
        for path in ("/", "/help/", "/static/css/tokens.css", "/static/plotly.min.js"):
            visitor.get(path).raise_for_status()
        assert visitor.api("calibrations/")["results"]


def installed_files(environment):
    """Each with its hash, apart from bytecode and pip's note of where it came from."""
    [record] = environment.glob("lib/*/site-packages/calibweb-*.dist-info/RECORD")
    lines = record.read_text().splitlines()
    return {line for line in lines if "sha256=" in line and "direct_url.json" not in line}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
        environment = folder / "environment"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
        install = [*PIP, "--python", environment, "install"]
        locked = ["--constraint", ROOT / "requirements.lock"]
        subprocess.run([*install, *locked, *folder.glob("*.whl")], check=True)
        run_demo(environment)
        print("The demo runs from a wheel.")
        from_wheel = installed_files(environment)
        again = ["--force-reinstall", "--no-deps"]
        subprocess.run([*install, *again, f"git+{ROOT.as_uri()}"], check=True)
        differing = from_wheel ^ installed_files(environment)
        assert from_wheel and not differing, sorted(differing)
        print("A git URL installs the same files.")
