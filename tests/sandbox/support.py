"""What the tests of confined processes share."""

import secrets
import zipfile

import psutil
import pytest

from agentevolver.sandbox.types import LEVELS

RUN = "tests.sandbox.handlers:run"
WAIT_S = 60

# The strongest level runs in the quick lane; the same tests hold the others to account in the full one.
EVERY_LEVEL = [LEVELS[0], *(pytest.param(level, marks=pytest.mark.slow) for level in LEVELS[1:])]
confining = pytest.mark.parametrize("level", EVERY_LEVEL[:2])


def at(level):
    return pytest.mark.parametrize("level", [level])


def marker():
    """Return a long time to sleep, by which the sleeping process can also be recognised."""
    return f"600.{secrets.randbelow(10**12):012}"


def sleepers(mark):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", mark]]


def build_wheel(folder):
    """Write a wheel whose module `greeting` has `WORD = "hello"`."""
    path = folder / "greeting-1.0-py3-none-any.whl"
    files = {
        "greeting.py": 'WORD = "hello"\n',
        "greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
        "greeting-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files["greeting-1.0.dist-info/RECORD"] = "".join(f"{name},,\n" for name in files)
    with zipfile.ZipFile(path, "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return path
