"""Each limit of doc/language.md, on both sides, in a process whose memory is capped."""
import resource
import unittest

import support

CAP = 2 << 30

# Each makes an expression or a statement that nests n deep.
NESTED = {
    "parentheses": lambda n: "let x = " + "(" * n + "1" + ")" * n,
    "lists": lambda n: "let x = " + "[" * n + "]" * n,
    "calls": lambda n: "let x = " + "abs(" * n + "1" + ")" * n,
    "signs": lambda n: "let x = " + "- " * n + "1",
    "choices": lambda n: "let x = " + "if true then " * n + "1" + " else 2" * n,
    "functions": lambda n: "let x = " + "fn() = " * n + "1",
    "blocks": lambda n: "if true { " * n + "}" * n,
    "fields": lambda n: "let r = 1; let x = false and r" + ".a" * n,
    "clauses": lambda n: "let r = 1..1; let x = [1" + " for i in r" * n + "]",
    "every operator": lambda n: "let x = " + "false or true and 1 in 0..1 + 1 * 1^(" * n + "1" + ")" * n,
}


class Capped(support.Case):
    def posi(self, *arguments, cap=CAP, **options):
        # A sanitizer reserves more addresses than any cap allows.
        if support.SANITIZED:
            return super().posi(*arguments, *([] if "--memory" in arguments else
                                              ["--memory", cap // 2]), **options)
        return super().posi(*arguments, **options, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_AS, (cap, cap)))

    def passes(self, code):
        self.posi(self.write("a.posi", code))


class Text(Capped):
    def test_nesting(self):
        for name, make in NESTED.items():
            with self.subTest(name):
                self.passes(make(1000))
                self.fails(make(1001), "limit of 1000", status=3)
                self.fails(make(60_000), "limit of 1000", status=3)

    def test_flat_chains_do_not_nest(self):
        n = 30_000
        self.posi(self.write("a.posi", "\n".join([
            "assert 0" + " + 2 - 1" * n + f" == {n}",
            "assert 1" + " * 2 / 2" * n + " == 1" + "^1" * n,
            "assert false" + " or false" * n + " or true" + " and true" * n,
            "assert " + "if false then false else " * n + "true",
            "if false { }" + " else if false { }" * n + " else { let reached = true }",
            "assert reached",
        ])))

    def test_source_size(self):
        path = self.write("a.posi", b"print(1) #".ljust(256 << 20))
        self.assertEqual(self.posi(path).stdout, "1\n")
        with path.open("ab") as file:
            file.write(b" ")
        self.assertIn("256", self.posi(path, status=3).stderr)

    def test_a_tree_counts_towards_memory(self):
        path = self.write("a.posi", "let x = [" + "1," * 1_000_000 + "]")
        self.assertIn("memory", self.posi(path, "--memory", "20M", status=3).stderr)


class Running(Capped):
    def test_call_depth(self):
        for body in ["= if n == 1 then 1 else 1 + f(n - 1)",
                     "{ for i in 2..min(n, 2) { if true { return 1 + f(n - 1) } }; return 1 }"]:
            self.passes(f"fn f(n) {body}\nassert f(10_000) == 10_000")
            self.fails(f"fn f(n) {body}\nprint(f(10_002))", "10000", status=3)

    def test_recursion_that_is_deep_in_other_ways(self):
        for body in ["sort([1], by = fn(x) = f(n))", "[" * 900 + "f(n)" + "]" * 900]:
            done = self.fails(f"fn f(n) = {body}\nf(1)", status=3)
            self.assertLess(len(done.stderr), 5000)

    def test_import_depth(self):
        for i in range(1, 101):
            self.write(f"f{i}.posi", f'import "f{i + 1}"')
        self.write("f101.posi", "let deepest = true")
        self.passes('import "f2"; assert deepest')
        self.fails('import "f1"', "100", status=3)

    def test_nesting_of_values(self):
        for wrap in ["x = [x]", "x = {a = x}", "let y = [0]; y[1] = x; x = y"]:
            code = "let x = 0; for i in 1..%d { " + wrap + " }; let text = json(x)"
            self.passes(code % 1000)
            self.fails(code % 1001, "limit of 1000", status=3)

    def test_a_chain_of_functions_has_no_limit(self):
        self.passes("let f = abs; for i in 1..300_000 { let g = [f]; f = fn() = g }; f = 0")

    def test_list_length(self):
        """A list at the limit takes 1.5 GiB, so under the cap only memory stands in its way."""
        for make in ["repeat(0, %s)", "2 * (1..%s)", "uniform(1..%s)", "1..%s; x[1] = 0"]:
            with self.subTest(make):
                for size, words in [("1e8", "memory limit"), ("1e8 + 1", "100000000")]:
                    done = self.posi("-e", "let x = " + make % size, "--memory", "200M", status=3)
                    self.assertIn(words, done.stderr)

    def test_range_length(self):
        self.passes("assert len(1..2^53 - 1) == 2^53 - 1")
        for ends in ["1..2^53", "1..inf", "-2^52..2^52"]:
            self.fails(f"let x = {ends}", "2^53", status=3)


class Models(Capped):
    def test_values_in_a_set(self):
        code = "model M { horizon 1; state x : %s; start x ~ 1; next x ~ 1 }\nM()"
        for members in ["1..%s", "2 * (1..%s) - repeat(1, %s)"]:
            self.passes(code % members.replace("%s", "1e6"))
            self.fails(code % members.replace("%s", "1e6 + 1"), "1000000", status=3)

    def test_variables(self):
        code = "model M { horizon 1; action a[1..%s] : [0] }\nM()"
        self.passes(code % "1e6")
        self.fails(code % "1e6 + 1", "1000000", status=3)
        self.fails(code % "1e15", "1000000", status=3)

    def test_size_of_the_rules(self):
        """2^28 entries need more than the cap, which must then stop the model as cleanly."""
        code = """model M {
          horizon 2
          state x : 1..%d
          start x ~ 1
          next x ~ uniform(1..x)
        }
        M()"""
        self.passes(code % 1000)
        done = self.posi("-e", code % 100_000, "--memory", "50M", status=3)
        self.assertIn("limit", done.stderr)


class Memory(Capped):
    def test_the_option(self):
        code = "let x = repeat(0, 1e6)"  # 16 bytes each
        self.posi("-e", code, "--memory", "17M")
        self.assertIn("--memory", self.posi("-e", code, "--memory", "15M", status=3).stderr)

    @unittest.skipIf(support.SANITIZED, "a sanitizer cannot run under ulimit")
    def test_the_default_is_half_of_ulimit(self):
        self.assertIn("limit of 1.0", self.fails("let x = repeat(0, 7e7)", status=3).stderr)

    def test_whatever_grows_is_stopped(self):
        for code in [
            'let s = "a"; while true { s = concat(s, s) }',
            "let x = [0]; while true { x = concat(x, x) }",
            "let x = [[i] for i in 1..1e7]",
            'let r = {}; for i in 1..1e9 { r[format("{}", i)] = i }',
            "let f = abs; while true { let g = f; f = fn() = g }",
            "let d = {i: 1e-7 for i in 1..1e7}",
        ]:
            with self.subTest(code):
                self.assertIn("memory", self.posi("-e", code, "--memory", "8M", status=3).stderr)
