"""What the tests of the command share."""
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from functools import cache
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
POSI = str(Path(os.environ["POSI"]).resolve())
# Public model files and measurements, which the project does not ship.
SHARED = Path(os.environ.get("POSI_SHARED", TOP.parent / "shared"))
SANITIZED = bool(os.environ.get("POSI_SANITIZED"))
ENV = {**os.environ, "POSI_PATH": f"{TOP}/tests/conformance:{TOP}/models"}
VERSION = subprocess.run([POSI, "--version"], capture_output=True, text=True, check=True).stdout

# The Python in which the package is tested, and what it may lack.
PYTHON = os.environ.get("POSI_PYTHON", sys.executable)
MODULES = ("gymnasium", "numpy", "pandas", "stable_baselines3")

needs_shared = unittest.skipUnless(SHARED.is_dir(), "no public files: set POSI_SHARED")


@cache
def has(feature):
    """Whether posi was built with a library, PYTHON has a module, or a program is on PATH."""
    if feature in MODULES:
        find = f"import importlib.util as u; exit(not u.find_spec({feature!r}))"
        return has("python-package") and subprocess.run([PYTHON, "-c", find]).returncode == 0
    return feature in VERSION.replace(",", " ").split() or shutil.which(feature) is not None


def needs(feature):
    return unittest.skipUnless(has(feature), f"needs {feature}")


def seeds(count, sanitized, *faults):
    """The seeds of random tests, unless POSI_SEEDS=FIRST:LAST names others. `faults` once failed."""
    if "POSI_SEEDS" in os.environ:
        first, last = map(int, os.environ["POSI_SEEDS"].split(":"))
        return range(first, last + 1)
    return [*range(1, 1 + (sanitized if SANITIZED else count)), *faults]


class Case(unittest.TestCase):
    """Each test runs posi in a scratch folder of its own."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="posi-"))
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def posi(self, *arguments, status=0, env=None, **options):
        """Run posi and check its exit status, unless `status` is None."""
        done = subprocess.run([POSI, *map(str, arguments)], cwd=self.folder, timeout=600,
                              env={**ENV, **(env or {})}, capture_output=True, encoding="utf-8",
                              errors="replace", **options)
        if status is not None:
            self.assertEqual(done.returncode, status, f"{arguments}\n{done.stderr}"[-3000:])
        return done

    def run_script(self, code, *arguments, **options):
        return self.posi("run", self.write("test.posi", code).name, *arguments, **options)

    def answer(self, prelude, question):
        """The value of an expression after some code, by way of JSON."""
        return json.loads(self.run_script(f"{prelude}print(json({question}))\n").stdout)

    def fails(self, code, *words, status=2):
        """The program must fail, with each of `words` in its diagnostic."""
        done = self.run_script(code, status=status)
        # The quoted source would supply any word that the program holds.
        said = re.sub(r"(?m)^ *\d* \|.*$", "", done.stderr)
        for word in words:
            self.assertIn(word, said)
        return done
