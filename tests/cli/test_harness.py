"""The programs that run the benchmarks and the tests can fail."""
import subprocess
import sys

from support import ENV, TOP, Case


class Benchmarks(Case):
    def bench(self, *names, **programs):
        for name in ("run.py", "harness.py"):
            self.write(f"tests/bench/{name}", (TOP / "tests/bench" / name).read_bytes())
        for name, code in programs.items():
            self.write(f"tests/bench/bench_{name}.py", "from harness import report\n" + code)
        return subprocess.run([sys.executable, self.folder / "tests/bench/run.py", *names], env=ENV,
                              capture_output=True, text=True)

    def test_a_missed_target_fails(self):
        for figure, status in [("2", 0), ("2, at_most=2", 0), ("2, at_least=2", 0),
                               ("3, at_most=2", 1), ("1, at_least=2", 1),
                               ("3, at_most=2, at_least=1", 1), ("float('nan'), at_most=2", 1)]:
            done = self.bench(a=f"report('first', {figure})", b="report('second', 1, at_most=2)")
            self.assertEqual(done.returncode, status, figure)
            self.assertEqual("missed: first" in done.stderr, bool(status))
            self.assertIn("met      second", done.stdout)

    def test_a_crash_or_an_unknown_name_fails(self):
        self.assertIn("failed: a", self.bench(a="1 / 0", b="").stderr)
        self.assertEqual([self.bench(*names).returncode for names in ("", "b", "c")], [1, 0, 1])


class Skips(Case):
    def test_only_expected_skips_pass(self):
        for name in ("run.py", "cli/support.py"):
            self.write(f"tests/{name}", (TOP / "tests" / name).read_bytes())
        self.write("tests/scripts/mine_runs.posi", "print(1)")
        self.write("tests/scripts/mine_skips.posi", "# needs no-script\nassert false")
        self.write("doc/mine.md", "<!-- needs no-page -->\n```sh\nfalse\n```\n")
        self.write("tests/cli/test_mine.py", "from support import Case, needs\nclass A(Case):\n"
                   "    @needs('no-case')\n    def test_a(self): assert False\n")
        for expected, summary in [("needs no-(script|page|case)", "0 failed, 3 skipped"),
                                  ("needs no-(script|page)", "1 failed, 2 skipped"),
                                  ("needs no-(script|case)", "1 failed, 2 skipped"),
                                  ("needs no-(page|case)", "1 failed, 2 skipped"),
                                  ("", "3 failed\n")]:
            done = subprocess.run([sys.executable, self.folder / "tests/run.py", "--", "mine"],
                                  env={**ENV, "POSI_SKIPS": expected}, capture_output=True, text=True)
            self.assertIn("1 passed, " + summary, done.stdout)
            self.assertEqual(done.returncode, "0 failed" not in summary)
