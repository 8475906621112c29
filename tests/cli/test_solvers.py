"""`posi solve` against published values and bounds, and how it stops."""
import csv
import json
import os
import pty
import signal
import subprocess
from functools import partialmethod

from support import ENV, POSI, SANITIZED, SHARED, Case, has, needs_shared

CORPUS = SHARED / "corpus"
# Its gap stays open for hours, since the beliefs never repeat and old signals still matter.
DRIFT = """
model Drift(n = 40, H = inf) {
  horizon H
  discount 0.99
  state x : 1..n
  start x ~ uniform(1..n)
  action push : -1..1
  next x ~ {(x + push + d) % n + 1: 0.2 for d in -3..1}
  feedback near : 0..3 ~ binomial(3, abs(2 * x' / n - 1))
  reward (x * x % 7) / 7
}
"""


def rows(name):
    if not CORPUS.is_dir():
        return []
    with open(CORPUS / name, newline="") as table:
        return list(csv.DictReader(table, delimiter="\t"))


class Solving(Case):
    def solve(self, *arguments):
        return json.loads(self.posi("solve", *arguments, "--json").stdout)


@needs_shared
class Corpus(Solving):
    def check_file(self, name):
        if name.endswith(".pomdpx") and not has("libxml2"):
            self.skipTest("needs libxml2")
        for row in rows("values.tsv"):
            if row["file"] != name or (SANITIZED and row["horizon"] != "2"):
                continue
            result = self.solve(CORPUS / name, "--horizon", row["horizon"])
            value = float(row["value"])
            self.assertTrue(result["exact"], row)
            self.assertAlmostEqual(result["value"], value, msg=row,
                                   delta=float(row["tolerance"]) * max(1, abs(value)))
        for row in rows("bounds.tsv"):
            if row["file"] != name:
                continue
            result = self.solve(CORPUS / name, "--gap", 1e-6, "--seconds", 0.15)
            lower, upper = float(row["lower"]), float(row["upper"])
            # The table has six digits, and posi rescales rows that miss 1 by up to 5e-6.
            slack = 2e-5 * max(1, abs(lower))
            self.assertLessEqual(result["lower"], upper + slack)
            self.assertGreaterEqual(result["upper"], lower - slack)

    def test_the_tables_have_rows(self):
        self.assertTrue(rows("values.tsv") and rows("bounds.tsv"))


for file in sorted({row["file"] for row in rows("values.tsv") + rows("bounds.tsv")}):
    setattr(Corpus, f"test_{file}".replace(".", "_"), partialmethod(Corpus.check_file, file))


class Stopping(Solving):
    def setUp(self):
        super().setUp()
        self.model = self.write("drift.posi", DRIFT)

    def test_gap_gives_the_same_answer_each_time(self):
        result = self.solve(self.model, "--gap", 10)
        self.assertEqual(result["stopped"], "gap")
        self.assertTrue(1 < result["gap"] <= 10, result)
        self.assertEqual(result, self.solve(self.model, "--gap", 10))

    def test_seconds_and_memory(self):
        for horizon in "inf", 300:
            timed = self.solve(self.model, "--horizon", horizon, "--seconds", 0.2)
            cramped = self.solve(self.model, "--horizon", horizon, "--memory", "2M")
            self.assertEqual((timed["stopped"], cramped["stopped"]), ("seconds", "memory"))
            self.assertLess(max(timed["lower"], cramped["lower"]),
                            min(timed["upper"], cramped["upper"]))

    def test_a_terminal_shows_the_gap_until_ctrl_c(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with subprocess.Popen([POSI, "solve", self.model, "--seconds", "300", "--json"], text=True,
                              env={**ENV, "TERM": "xterm"}, stdout=subprocess.PIPE,
                              stderr=terminal) as child:
            os.close(terminal)
            shown = b""
            while shown.count(b", gap ") < 2:
                shown += os.read(screen, 1000)
            child.send_signal(signal.SIGINT)
            result = json.loads(child.communicate(timeout=100)[0])
        self.assertEqual((result["stopped"], result["method"]), ("interrupt", "heuristic search"))
        first = float(shown.split(b"solving: ")[1].split()[0])
        self.assertLessEqual(first, result["lower"] + 1e-4)
