"""What the tests of the Python package share. run.py runs them with POSI_PYTHON."""
import ctypes
import gc
import math
import os
import statistics
import subprocess
import sys
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
import support  # noqa: E402

import posi  # noqa: E402

needs = support.needs
# The conformance models have the same names as some of the library's.
os.environ["POSI_PATH"] = support.ENV["POSI_PATH"] = str(support.TOP / "models")

COIN = """param accuracy = 0.8
model Coin(H = 2, prize = 1) {
  horizon H
  state side : {heads, tails}
  start side ~ uniform([heads, tails])
  emit sign : {heads, tails} ~ if side == heads then {heads: accuracy, tails: 1 - accuracy}
    else {tails: accuracy, heads: 1 - accuracy}
  action guess : {heads, tails}
  reward prize * (guess == side)
  next side ~ uniform([heads, tails])
}
fn twice(x) = 2 * x
assert false, "only the definitions run"
"""


class HeapInfo(ctypes.Structure):
    _fields_ = [("fields", ctypes.c_size_t * 10)]


def heap_bytes():
    """What glibc's malloc has handed out; 0 elsewhere."""
    report = getattr(ctypes.CDLL(None), "mallinfo2", None)
    if report is None:
        return 0
    report.restype = HeapInfo
    fields = report().fields
    return fields[4] + fields[7]


class Case(support.Case):
    """Each test runs in a scratch folder, and fails on a warning of posi's that it does not expect."""

    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("error", posi.PosiWarning)

    def allow_warnings(self):
        warnings.simplefilter("ignore", posi.PosiWarning)

    def python(self, code):
        """The output of a program in a process of its own."""
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_mean(self, samples, value, error=0):
        """Within 4.5 standard errors."""
        spread = math.hypot(statistics.stdev(samples) / math.sqrt(len(samples)), error)
        self.assertAlmostEqual(statistics.fmean(samples), value, delta=4.5 * spread + 1e-9)

    def assert_keeps_nothing(self, work, rounds=300):
        """A leak grows in every stretch of rounds, and the allocators' caches only in some."""
        def sizes():
            for _ in range(rounds):
                work()
            gc.collect()
            sys._clear_type_cache()  # it holds on to the names that it has looked up
            return sys.getallocatedblocks(), heap_bytes()

        seen = [sizes()]
        for _ in range(20):
            seen.append(sizes())
            objects, heap = (now - before for before, now in zip(*seen[-2:]))
            if objects < rounds / 2 and heap < rounds * 8:
                return
        self.fail(f"Python's objects or the heap keep growing: {seen}")
