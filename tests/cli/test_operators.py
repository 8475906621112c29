"""Slips with operators, indices, arguments and distributions: each is refused, with a way out."""

import support

# A program, and words of its diagnostic.
SLIPS = [
    ("1 / 0", "division by zero"),
    ("[1] / 0", "division by zero"),
    ("1 % 0", "division by zero"),
    ("0^-1", "division by zero"),
    ("inf - inf", "not defined"),
    ("(-8)^0.5", "(-8) ^ 0.5"),
    ("[1] + [1, 2]", "lengths 1 and 2"),
    ("[1] + 2", "concat(xs, [x])"),
    ("1 - [0.5]", "for x in xs"),
    ("[1] * [1]", "matmul"),
    ('"a" + "b"', "format("),
    ('"low" < "high"', "index(x)"),
    ("abs + 1", "abs(...)"),
    ("{a = 1} + 1", "r.name"),
    ("none + 1", "== none"),
    ("1 in 2", "looks for"),
    ("bernoulli(0.5) == 1", "noise"),
    ("bernoulli(0.5) * 2", "noise"),
    ("-bernoulli(0.5)", "noise"),
    ("keys(categorical([1]))[1] + 1", "weighted"),
    ("if bernoulli(0.5) then 1 else 2", "noise"),
    ('1 == 2 or "right"', "x in [a, b]"),
    ("not 2", "true or false"),
    ("not []", "len(xs) > 0"),
    ("not {holds = true}", "r.holds"),
    ("1..2.5", "floor"),
    ("1..[2]", "len(xs)"),
    ("[1][0]", "xs[1]"),
    ("[1][2]", "no item 2 in a list of 1"),
    ("[1][1..2]", "no item 2"),
    ("[1][1.0000001]", "1.0000001"),
    ('[1]["a"]', "index(x)"),
    ("[1][none]", "c == none"),
    ('[{a = 1}]["a"]', "for r in table"),
    ("[{a = 1}].a", "xs[1].a"),
    ("{value = 1}.valeu", "did you mean 'value'"),
    ("{a = 1, b = 2}.qqq", "a, b"),
    ("{a = 1}[1]", "values(r)"),
    ("{1: 1}[1]", "prob(d, v)"),
    ("abs[1]", "round brackets"),
    ("abs.x", "abs(...).x"),
    ("none.x", "== none"),
    ("pi.x", "only records"),
    ("pi[1]", "only lists"),
    ("[1]; x[2] = 1", "concat(xs, [x])"),
    ("[1]; x[1..1] = 1", "one item"),
    ("[1]; x.a = 1", "no field 'a'"),
    ("1; x[1] = 1", "cannot be indexed"),
    ("{a = 1}; x.b.c = 1", "no field 'b'"),
    ("{1: 0.8, 2: 0.3}", "the probabilities sum to 1.1, not 1"),
    ("{1: 0.5, 2: 0.50002}", "1.00002"),
    ("{1: 1.5, 2: -0.5}", "the probability of 1 is 1.5"),
    ("uniform([])", "at least one"),
    ("bernoulli(80)", "from 0 to 1, but it is 80"),
    ("binomial(2.5, 0.5)", "whole number of at least 0"),
    ("weighted([1, 2], [1])", "a weight for each"),
    ("weighted([1, 2], [1, -1])", "at least 0"),
    ("weighted([1], [0])", "above 0"),
    ('categorical([1, "a"])', "item 2 is a string"),
    ("prob(categorical([1]), 1)", "weighted"),
    ("prob([0.5, 0.5], 1)", "a distribution"),
    ("draw([1, 2])", "draw(uniform(xs))"),
    ("abs(1, 2)", "abs() takes 1, but 2 are given"),
    ("abs()", "needs the argument 'x'"),
    ("abs(1, x = 1)", "twice"),
    ("round(1, digit = 2)", "did you mean 'digits'"),
    ("(fn(a, b = 1) = a)(1, 2, 3)", "fn(a, b = ...)"),
    ("(fn(a, b = 1) = a)(b = 1)", "needs the argument 'a'"),
    ("(fn(a) = a)(1, a = 1)", "twice"),
    ("sort([1], descending = 2)", "true or false"),
    ("svd([[1, 2], [3]])", "row 2 has 1"),
    ("svd([[1], 2])", "row 2 is 2"),
    ("svd([])", "a matrix"),
    ("svd([[1, inf]], vectors = true)", "row 1, column 2"),
    ("inverse([[1, 2, 3], [4, 5, 6], [7, 8, 9]] / 10)", "pinv(M)"),
    ("inverse([[0]])", "singular"),
    ("inverse([[1, 2]])", "1 by 2"),
    ("inverse([[1e-310]])", "too large"),
    ("pinv([[]])", "a matrix"),
    ("pinv([[1]], tolerance = -1)", "from 0 to 1"),
    ("eigenvalues([[0, -1], [1, 0]])", "complex = true"),
    ("eigenvalues([[1, -1e-11], [1e-11, 1]])", "1 ± 1e-11 i"),
    ("eigenvectors([[1], [2]])", "svd(M)"),
    ("eigenvectors([[-inf]])", "not finite"),
    ('solve("tiger.pomdp")', 'load("tiger.pomdp")'),
]


class Slips(support.Case):
    def test_each_is_refused_with_its_place(self):
        for code, words in SLIPS:
            with self.subTest(code):
                self.fails(f"let x = {code}", "test.posi:1:", words)

    def test_a_shortcut_hides_no_slip(self):
        for code in ["1 / (n - 1)", "n % 0", "(1 / (n - 1))^0", "min(n, sqrt(-n))", "log(-n) < 0",
                     "xs[n + 2]", "xs[n > 0]", "xs[n / 2]", "xs.a", "n + 1 and true", "len(n)",
                     "bernoulli(0.5) == none", "-none", "if n + 1 then 1 else 2"]:
            with self.subTest(code):
                start = "let n = 1; let xs = [1, 2]\n"
                plain = self.fails(f"{start}if true      {{ let x = {code} }}", "test.posi:2:")
                self.fails(f"{start}for i in [1] {{ let x = {code} }}", plain.stderr.splitlines()[0])

    def test_a_long_value_is_cut_between_characters(self):
        for value in ['"' + "é" * 500 + '"', "repeat([[0.5]], 500)", "[" * 500 + "]" * 500]:
            message = self.fails(f"let x = {value}\nlet y = x^2").stderr
            self.assertLess(len(message), 600)
            self.assertNotIn("\ufffd", message)
