"""Random rules: diagrams against plain evaluation, and faults against plain enumeration."""
import itertools
import random
import re

from support import Case

FUNCTIONS = """
let table = [[3, 1, 4], [1, 5, 9], [2, 6, 5]]
fn sign(v) { if v < 0 { return -1 } else if v == 0 { return 0 } return 1 }
fn count_down(v) { let n = 0; while v > 0 { v = v - 1; n = n + 2 } return n }
fn factorial(v) = if v == 0 then 1 else v * factorial(v - 1)
fn total(v) { let s = 0; for k in 1..v { s = s + k^2 } return s }
fn tally(xs, limit) {
  let t = 0; let kept = [9]
  for v in xs {
    if v > limit { let extra = v * 2; t = t + extra; kept = concat(kept, [v]) }
    else if t == 1 { for k in 1..v { t = t + 5 } }
    else { t = t + 1; assert v <= limit }
  }
  return t + kept[len(kept)]
}
fn store(i, v) { let r = {xs = [1, 2, 3]}; r.xs[i] = v; return sum(r.xs) + r.xs[2] }
"""
MODEL = """
model M{n} {{
  horizon 3
  state x[1..3] : 0..2
  visible v : [7, -1, 0.5]
  state s : {{low, high}}
  for i in 1..3 {{ start x[i] ~ uniform(0..2); next x[i] ~ uniform(0..2) }}
  start v ~ uniform([7, -1, 0.5]); next v ~ uniform([7, -1, 0.5])
  start s ~ uniform([low, high]); next s ~ uniform([low, high])
  query 2 of x
  pick c
  action a : 1..3
  noise z : 0..9 ~ uniform(0..9)
  reward {rule}
}}
fn plain{n}(x, v, s, c, a, z, step, low = "low", high = "high") = {rule}
for r in simulate(M{n}, random(), episodes = 60, hidden = true) {{
  let wanted = plain{n}(r.x, r.v, r.s, r.c, r.a, r.z, r.step)
  assert abs(r.reward - wanted) < 1e-9, format("M{n}: {{}}, not {{}}", r, wanted)
}}
"""
# N is a number, B a condition and I an index from 1 to 3.
FORMS = {
    "N": (["x[1]", "x[3]", "v", "z", "step", "a", "c", "2", "0.5", "x[c]", "x[a]"],
          ["(N + N)", "(N - N)", "(N * N)", "(-N)", "(N / (abs(N) + 1))", "(N + B)", "x[I]",
           "(if B then N else N)", "(if B then N else if B then N else N)", "table[I][I]",
           "(if z != 4 then N / (z - 4) else N)", "sum([N, N, B])", "mean([N, N])", "prod([N, N])",
           "max(N, N)", "min([N, N, N])", "sum([k * N for k in 1..3 if x[k] > 0])", "sign(N)",
           "len([k for k in x if k != I])", "count_down(z)", "factorial(z) / 1000", "total(I + z)",
           "tally(x, N)",
          "store(I, N)", "(x + [N, 1, N])[I]", "(x * N)[I]", "sum(x[1..I])", "{p = N, q = B}.p",
           "(if B then x else [1, N, 3])[I]", "sort([N, v, 1])[I]", "concat(x, [N])[I + 1]",
           "(if B then sign else abs)(N)", "[k for k in concat(x, [5]) if k > 1][1]",
           "prob(bernoulli(1 / I), true)", "(I % 2)^2",
           "sum([[k, N] for k in 0..3 if k == 0 or B])[2]", "max([k * N for k in 0..2 if k < I])",
           "mean([[N, k] for k in 0..3 if k < I])[2]", "min([N - k for k in 0..2 if k == 1 or B])",
           "prod([x[k] + N for k in 1..3 if B if k != I])", "len([6 / k for k in x if k > 0])",
           "sum(sum([1..k for k in 1..3 if k == I]))", "sum([N for k in 1..2 if c == 1 if c == 2])",
           "sum([(if B then [1, N] else [k, 2]) for k in 1..3 if k <= I])[2]"]),
    "B": (["(s == low)", "(s != high)", "(x[2] == 1)", "(v < 1)", "(2 <= z)", "(step in 2..5)",
           "(x[c] > 0)", "(c == a)", "(step > a)", "(x[1] == x[2])", "(z in [1, 4, 7])"],
          ["(N < N)", "(I == I)", "(B and B)", "(B or B or B)", "(not B)", "any([B, B])",
           "all([k < I for k in x if B])", "([I, I] == [a, c])", "(I in x)", "(I in 2..100)",
           "(z > 0 and 6 / z > I)", "((if B then s else low) == high)", "(I >= x[I])"]),
    "I": (["a", "c", "step", "1", "3", "(x[2] + 1)"],
          ["(if B then I else I)", "(4 - I)", "(1 + B + B)", "(z % 3 + 1)", "argmax(x)",
           "clamp(z, 1, I)", "index([3, 1, 2], I)"]),
}


def expression(rng, kind, depth):
    form = rng.choice(FORMS[kind][depth > 0 and rng.random() < 0.85])
    return re.sub(r"\b[NBI]\b", lambda hole: expression(rng, hole.group(), depth - 1), form)


FAULTY = """
model M {{
  horizon 2
  state x[1..3] : 0..1
  for i in 1..3 {{ start x[i] ~ 0; next x[i] ~ 0 }}
  query {low}..{high} of x
  emit o : 0..2 ~ uniform({seen}[x[1] + 1])
  pick c
  noise n[1..2] : 0..1 ~ uniform({drawn}[o + 1])
  reward 1 / (1 - ({condition}))
}}
let m = M()
"""


class Formulas(Case):
    def test_a_diagram_gives_what_plain_evaluation_does(self):
        rng = random.Random(1)
        models = [MODEL.format(n=n, rule=expression(rng, "N", 3)) for n in range(150)]
        self.posi("run", self.write("rules.posi", FUNCTIONS + "".join(models)))

    def test_comprehensions_fail_where_they_do_in_a_script(self):
        model = ("model M {{ horizon 1; state x[1..3] : 0..1\n"
                 "for v in x {{ start v ~ uniform(0..1); next v ~ v }}\nreward {} }}\nM()")
        for rule, words in [("len([1 / 0 for i in 1..3])", "division by zero"),
                            ("len([1 / v for v in x])", "division by zero"),
                            ("len([[0, {a = 1 / v}] for v in x])", "division by zero"),
                            ("len(x = [sum(x) / v for v in x if x[1] == 1])", "division by zero"),
                            ("len([[][1] for v in x if v == 1])", "no item 1"),
                            ("max([v for v in x if v == 1])", "at least one number"),
                            ("mean([v for v in x if v == 1])", "at least one number"),
                            ("sum([[1, 2] for v in x if v == 1])[1]", "cannot be indexed"),
                            ("sum(sum([1..i for i in 1..3 if i == 1 or x[i] == 1]))", "one length")]:
            self.fails(model.format(rule), words)

    def test_many_tests_in_one_comprehension(self):
        """Listing the 2^60 cases is out of the question."""
        for rule in ["sum([[1, i] for i in 1..60 if i == 1 or x[i]])[1]",
                     "len(x = [1 / v for v in x if v])", "max([i for i in 1..60 if i == 1 or x[i]])",
                     "min([i for i in 1..60 if i == 60 or x[i]])", "prod([-1 for v in x if v])",
                     "mean([2 * (i > 30) for i in 1..60 if i == 1 or i % 2 == 0 and x[i]])"]:
            self.posi("-e", f"""
                model M {{ horizon 1; state x[1..60] : bool; reward {rule}
                          for v in x {{ start v ~ bernoulli(0.2); next v ~ v }} }}
                fn plain(x) = {rule}
                for r in simulate(M, random(), episodes = 50, hidden = true) {{
                  assert abs(r.reward - plain(r.x)) < 1e-12
                }}""")

    def test_a_fault_is_reported_if_and_only_if_it_can_occur(self):
        rng = random.Random(2)
        pairs = [[0, 0], [0, 1], [1, 0], [1, 1]]
        atoms = ["queried(x[1])", "queried(x[2])", "queried(x[3])", "c == 1", "c == 3", "c == none",
                 "x[1] == 1", "o == 0", "o == 2", "n[1] == 1", "n[1] == n[2]", "step == 2"]
        verdicts = set()
        for _ in range(120):
            low, high = sorted(rng.choices(range(4), k=2))
            seen = [rng.sample(range(3), rng.randint(1, 2)) for _ in range(2)]
            drawn = [rng.sample(pairs, rng.randint(1, 2)) for _ in range(3)]
            condition = " and ".join(rng.choice(["", "not "]) + f"({atom})"
                                     for atom in rng.sample(atoms, 4))
            python = re.sub(r"queried\(x\[(\d)\]\)", r"(\1 in q)", condition)
            cases = [{"q": q, "c": c, "x": [None, x], "o": o, "n": [None, *n], "step": step,
                      "none": None}
                     for size in range(low, high + 1)
                     for q in itertools.combinations([1, 2, 3], size) for c in q or [None]
                     for x in (0, 1) for o in seen[x] for n in drawn[o] for step in (1, 2)]
            reaching = [case for case in cases if eval(python, dict(case))]
            verdicts.add(bool(reaching))
            done = self.posi("-e", FAULTY.format(**locals()), status=2 if reaching else 0)
            if reaching:
                self.assertIn("division by zero", done.stderr)
                self.check_witness(done.stderr, reaching)
        self.assertEqual(verdicts, {False, True})

    def check_witness(self, message, reaching):
        note = "".join(re.findall(r"note: when (.*)", message))
        note = re.sub(r"queried\(x\[(\d)\]\)", r"(\1 in q)", note.replace(",", " and"))
        claim = note.replace(" = ", " == ").replace("true", "True").replace("false", "False")
        self.assertTrue(any(eval(claim or "True", dict(case)) for case in reaching), message)
