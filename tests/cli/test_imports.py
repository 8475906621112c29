"""Imports, --set, and the choice of a file's model."""
import json

import support

COIN = """
model {name}(p = 0.5, H = 1) {{
  horizon H
  state s : bool
  start s ~ bernoulli(p)
  next s ~ s
  reward {scale} * s
}}
"""


class Imports(support.Case):
    def test_a_file_runs_once_and_passes_on_what_it_imports(self):
        self.write("lib/base.posi", 'print("base"); let n = 2; if false { let never = 0 }')
        self.write("lib/left.posi", 'import "base"; fn twice(x) = n * x')
        self.write("right.posi", 'import "lib/../lib/base.posi"; n = 5')
        code = 'let never = 7; import "lib/left"; import "right"; print(twice(3), n, never)'
        self.assertEqual(self.posi("-e", code).stdout, "base\n6 5 7\n")

    def test_the_order_of_the_search(self):
        for folder in ("here", "first", "second"):
            self.write(f"{folder}/all.posi", f'print("{folder}")')
        self.write("first/two.posi", 'print("first")')
        self.write("second/two.posi", 'print("second")')
        self.write("here/main.posi", 'import "all"; import "two"')
        done = self.posi("here/main.posi", env={"POSI_PATH": "::first:second"})
        self.assertEqual(done.stdout, "here\nfirst\n")

    def test_an_imported_file_does_not_see_its_importer(self):
        self.write("peek.posi", "print(secret)")
        self.fails('let secret = 1\nimport "peek"', "peek.posi:1:7", "imported at test.posi:2:1")

    def test_faults(self):
        self.write("late.posi", "let x = 1 / 0")
        self.write("a.posi", 'import "b"')
        self.write("b.posi", 'import "a"')
        self.write("m.pomdp", "")
        self.fails('import "late"', "late.posi:1:", "imported at test.posi:1:1")
        self.fails('import "a"', "b.posi:1:1", "a.posi imports itself")
        self.fails('import "test"', "imports itself", "rename")
        self.fails('import "nowhere"', "cannot find nowhere.posi", "POSI_PATH")
        self.fails('import "m.pomdp"', 'load("m.pomdp")')

    def test_the_limit_on_depth(self):
        for i in range(100):
            self.write(f"f{i}.posi", f'import "f{i + 1}"')
        self.write("f100.posi", "let deep = true")
        self.posi("-e", 'import "f1"; assert deep')
        self.assertLess(len(self.fails('import "f0"', "limit of 100", status=3).stderr), 2000)


class Overrides(support.Case):
    def test_an_override_sees_the_names_above_its_param(self):
        self.write("lib.posi", "param n = 1")
        code = 'import "lib"; set Mode = {slow, fast}; param mode = 1 / 0; print(mode, n)'
        done = self.posi("-e", code, "--set", "mode=fast", "--set", "n=2 * 3")
        self.assertEqual(done.stdout, "fast 6\n")

    def test_faults_come_before_anything_runs(self):
        code = 'print("ran"); param speed = 1; let kept = 2'
        for settings, words in [(["sped=1"], "did you mean 'speed'"), (["kept=1"], "param kept ="),
                                (["speed"], "NAME=EXPR"), (["speed="], "NAME=EXPR"),
                                (["speed=1", "speed=2"], "twice")]:
            done = self.posi("-e", code, *(f"--set={text}" for text in settings), status=2)
            self.assertIn(words, done.stderr)
            self.assertEqual(done.stdout, "")
        self.assertIn("needs quotes", self.posi("-e", code, "--set=speed=high", status=2).stderr)


class Choice(support.Case):
    def value(self, *arguments):
        return json.loads(self.posi("solve", "--json", *arguments).stdout)["value"]

    def test_a_files_own_model_comes_before_an_imported_one(self):
        self.write("a.posi", COIN.format(name="A", scale=1))
        self.write("only.posi", 'import "a"')
        self.write("b.posi", 'import "a"\nparam k = 10' + COIN.format(name="B", scale="k")
                   + "let sure = A(p = 1)\nfn made(H = 2) = A(H = H)\nfn three() = 3\nassert false")
        self.assertEqual(self.value("only.posi"), 0.5)
        self.assertEqual(self.value("b.posi"), 5)
        self.assertEqual(self.value("b.posi", "--set", "k=2", "--set", "H=k + 1"), 3)
        self.assertEqual(self.value("b.posi", "--model", "A"), 0.5)
        self.assertEqual(self.value("b.posi", "--model", "sure"), 1)
        self.assertEqual(self.value("b.posi", "--model", "made", "--set", "H=4"), 2)
        for arguments, words in [(["--model", "C"], "from: A, B"), (["--model", "three"], "a number"),
                                 (["--set", "zzz=1"], "can be set: H, k, p")]:
            self.assertIn(words, self.posi("solve", "b.posi", *arguments, status=2).stderr)

    def test_several_models_or_none(self):
        self.write("two.posi", COIN.format(name="A", scale=1) + COIN.format(name="B", scale=1))
        self.write("none.posi", "let x = 1")
        self.assertIn("--model from: A, B", self.posi("solve", "two.posi", status=2).stderr)
        self.assertIn("defines no model", self.posi("solve", "none.posi", status=2).stderr)
