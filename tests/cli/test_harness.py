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
