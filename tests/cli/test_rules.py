"""Models: each slip is refused with its cause, and each large but simple rule builds."""
from support import Case

HEAD = """model M {
  horizon 3
  state x[1..2] : 0..1
  state s : {busy, idle}
  for i in 1..2 { start x[i] ~ 0; next x[i] ~ x[i] }
  start s ~ busy
"""
NEXT = "next s ~ s; "
SLIPS = [
    # Comparisons
    (NEXT + 'reward s == "Idle"', 's can never equal "Idle"', "did you mean idle?"),
    (NEXT + "reward s != 1", "s can never equal 1", "index(x)"),
    (NEXT + "reward x[1] == s", "x[1] can never equal s"),
    (NEXT + 'reward s in [busy, "idel"]', 'can never equal "idel"'),
    (NEXT + "query 1 of x; pick c; reward x[c] == idle", 'can never equal "idle"'),
    (NEXT + "reward s == x[1] + 1", "s can never equal"),
    (NEXT + "reward step == idle", "step can never equal", "a number"),
    (NEXT + "reward x == 1", "a list of variables, such as x[1]"),
    (NEXT + "reward x == [1, 0, 1]", "a list of 2 can never equal one of 3"),
    (NEXT + "reward s < idle", "'<' cannot be used", "index(x)"),
    (NEXT + "reward x[1] == bernoulli(0.5)", "a distribution", "noise"),
    (NEXT + "reward x[1] + bernoulli(0.5)", "a distribution", "noise"),
    (NEXT + "reward if bernoulli(0.5) then 1 else 0", "must be true or false"),
    (NEXT + "reward if sum(x) then 1 else 0", "a number: 2", "when x[1] = 1 and x[2] = 1"),
    (NEXT + "reward sum(x + [1])", "lengths 2 and 1"),
    # Outcomes
    ("let p = if s == idle then 0.8 else 0.7\n next s ~ {idle: p, busy: 0.3}",
     "the probabilities of s' sum to 1.1, not 1", "when s = idle, with p = 0.8", "in M()"),
    ("next s ~ 0.5", "s' would be 0.5, which is not in its set {busy, idle}"),
    (NEXT + "emit o : bool ~ 0.5", "bernoulli(p)"),
    ("next s ~ [0.5, 0.5]", "categorical(ps)"),
    ("next s ~ categorical([0.2, 0.3, 0.5])", "3 probabilities, but s' has 2 values"),
    ("next s ~ row([[0.5, 0.2], [0.5, 0.8]], s)", "of s' sum to 0.7", "row 1", "column()"),
    ("next s ~ column([[1, 0, 0], [0, 1, 1]], s, x)", "3 columns, but s, x[1], x[2] have 8"),
    ("next s ~ row([1, 0], s)", "a matrix"),
    ("next s ~ row([[1, 0], [0, 1]], x[1] + 1)", "row() needs a model's variable"),
    ("next s ~ {idle: s, busy: 0}", "must be a number"),
    (NEXT + "emit o[1..2] : bool ~ bernoulli(0.5)", "[o[1], o[2]] must be a list of 2", "loop"),
    (NEXT + "emit o[1..2] : bool ~ [bernoulli(0.5), true]", "cannot be a distribution"),
    (NEXT + "emit o[1..2] : bool ~ uniform([[bernoulli(0.5), true]])", "cannot be a distribution"),
    (NEXT + "reward 1 / x[2]", "division by zero", "when x[2] = 0"),
    (NEXT + "reward if x[1] then inf else 0", "finite"),
    (NEXT + "reward x", "sum(xs)"),
    (NEXT + "reward categorical([0.5, 0.5])", "weighted"),
    (NEXT + "until sum(x)", "must be true or false"),
    (NEXT + "reward index([0], x[1])", "1 is not in the list [0]"),
    (NEXT + "fn f(v) = 1 / v\n fn g(v) = f(v)\n reward g(x[1])", "in f(), called", "in g(), called"),
    (NEXT + "reward [1, 2][step]", "no item 3", "when step = 3"),
    ("next s ~ [busy, idle][step]; reward s' == idle", "no item 3"),
    (NEXT + "fn f(v) { if v { let t = 1 } return t }\n reward f(x[1])", "'t' has no value",
     "when x[1] = 0"),
    (NEXT + "fn f(v) { if v { let t = [][1] } return 0 }\n reward f(x[1])", "when x[1] = 1"),
    # What a rule may read
    (NEXT + "emit o : bool ~ s' == idle", "o is seen before acting, so it cannot read s'"),
    (NEXT + "emit o : bool ~ not o", "reads o before it is drawn"),
    ("reward s' == idle; " + NEXT, "reads s' before it is drawn", "move its 'next'"),
    (NEXT + "state y : 1..3; start y ~ step; next y ~ y", "the start of y cannot read step"),
    (NEXT + "state y[1..2] : 0..1; start y ~ [0, y[1]]", "cannot read y[1]"),
    (NEXT + "action a : bool; reward a'", "a is not a sub-state"),
    (NEXT + "reward (x[1] + 1)'", "only a sub-state has a next value"),
    (NEXT + "reward draw(bernoulli(0.5))", "draw() cannot be used in a rule"),
    (NEXT + "print(s)", "print() cannot depend on the variable s"),
    (NEXT + "reward sum(sort(x, fn(v) = v * x[1]))", "can only be called"),
    (NEXT + "reward queried(s)", "needs a 'query' or a 'probe' above it"),
    (NEXT + "query 1 of x; reward picked(x[1])", "needs a 'pick' above it"),
    (NEXT + "query 1 of x; action a : bool; reward queried(a)", "a is not one"),
    (NEXT + "reward index(3)", "index() needs a model's variable"),
    (NEXT + "reward index(x, 1, 2)", "a list and one value"),
    # Statements
    (NEXT + "for k in 1..x[1] { reward 1 }", "a 'for' statement", "x[1]", "if ... then ... else"),
    (NEXT + "while x[1] + x[2] > 0 { reward 1 }", "a 'while' statement", "x[1]"),
    (NEXT + "assert s == idle", "an 'assert' statement"),
    (NEXT + "for k in 3 { reward 1 }", "1..3"),
    (NEXT + "horizon 4", "only one horizon", "test.posi:2:3"),
    (NEXT + "for k in 1..2 { discount 0.9 }", "move it out of the loop"),
    (NEXT + "discount 1.5", "from 0 to 1"),
    (NEXT + "discount x[1] + x[2]", "cannot depend on the variable x[1]"),
    (NEXT + NEXT, "s has two 'next' rules"),
    ("next [s, s] ~ [s, s]", "s has two 'next' rules"),
    ("next 3 ~ s", "needs a sub-state, but this is a number"),
    ("next s' ~ s", "s' is not one"),
    ("", "s has no 'next' rule", "next s ~ s"),
    (NEXT + "visible y : bool", "y has no 'start' rule"),
    (NEXT + "state s : bool", "s is declared twice"),
    (NEXT + "for k in 1..2 { action a : bool }", "a[i]"),
    (NEXT + "visible x[3] : bool", "of one kind"),
    (NEXT + "state x[4] : bool", "is x[3], not x[4]"),
    (NEXT + "state y[0..2] : bool", "is y[1], not y[0..2]"),
    (NEXT + "action a : 3", "a set is a list of values"),
    (NEXT + "action a : x", "a set cannot depend on the variable x[1]"),
    (NEXT + "action a : [1, 1]", "repeats 1"),
    (NEXT + "query 1.5 of x", "whole number or a range"),
    (NEXT + "query [0, 2] of x", "whole number or a range"),
    (NEXT + "query 1 of [s, s]", "lists s twice"),
    (NEXT + "query 1 of 1..2", "hidden sub-states"),
    (NEXT + "action a : bool; query 1 of a", "a is not that"),
    (NEXT + "query 1 of x; probe 1 of s", "only one 'query' or 'probe'"),
    (NEXT + "pick c", "needs a 'query'"),
    (NEXT + "query 1 of [x[2], s]; pick c", "part of the array x", "leaves out x[1]"),
]


def model(body, head="horizon 2"):
    return f"model M {{\n{head}\n{body}\n}}\nlet m = M()\n"


def coins(n):
    return (f"state x[1..{n}] : 0..1\n"
            f"for i in 1..{n} {{ start x[i] ~ bernoulli(0.5); next x[i] ~ x[i] }}\n")


class Slips(Case):
    def test_each_is_refused_with_its_cause(self):
        for body, *words in SLIPS:
            with self.subTest(body):
                self.fails(HEAD + body + "\n}\nlet m = M()", *words)

    def test_the_horizon(self):
        self.fails(model("reward 1", ""), "M has no horizon")
        self.fails(model("reward 1", "horizon 2.5"), "a whole number from 1")
        self.fails(model("reward 1", "horizon 1e12"), "limit", status=3)
        self.fails(model("reward step % 2", "discount 0.9"), "can only be compared")
        self.fails(model("reward step % 2", "horizon 1e7"), "limit", status=3)
        self.fails(model("reward step % 2; let H = 3; horizon H", ""), "before the horizon")
        self.fails(model("let H = 2; reward step < 9; H = 3; horizon H", ""), "before the horizon")

    def test_an_assertion_in_a_function_fails_only_where_it_can_be_reached(self):
        code = "fn f(v) { assert v < 1, \"too big\"; return v }\n" + coins(1)
        self.posi("-e", model(code + "reward if x[1] == 0 then f(x[1]) else 0"))
        self.fails(model(code + "reward f(x[1])"), "too big", "when x[1] = 1", status=1)
        self.fails(model(code + "fn g(v) { f(v); return 0 }\nreward g(x[1])"), "too big", status=1)
        self.fails(model(code + "f(x[1])"), "cannot depend on the variable x[1]")

    def test_a_last_step_that_was_excused_cannot_be_followed_by_another(self):
        code = model(coins(1) + "state y : 1..2; start y ~ 1; next y ~ [2][step]")
        self.fails(code + "print(with(m, horizon = 3))", "step")

    def test_a_model_cannot_hold_another_model_s_variables(self):
        self.fails("model Inner(v) { horizon 1; reward v }\n" + model(coins(1) + "Inner(x[1])"),
                   "variables of another model")

    def test_a_distribution_that_two_rules_use_gets_a_warning(self):
        rules = "emit a : bool ~ d; emit b : bool ~ if a then {d: 1} else false"
        self.assertIn("drawn twice", self.posi("-e", model("let d = bernoulli(0.5);" + rules)).stderr)
        quiet = "for i in 1..2 { let d = bernoulli(0.5); emit o[i] : bool ~ d }"
        self.assertEqual(self.posi("-e", model(quiet)).stderr, "")


class Sizes(Case):
    def mean_reward(self, n, rules):
        code = model(coins(n) + rules, "horizon 1") + "print(json(evaluate(m, random()).value))"
        return float(self.posi("-e", code).stdout)

    def test_sums_over_many_variables_stay_in_parts(self):
        for rule, mean in [("sum([x[i] * sqrt(i)^2 for i in 1..60]) / 2", 61 * 60 / 8),
                           ("if a then 3 * (sum(x) - 1) else -mean(x)", (87 - 0.5) / 2),
                           ("len([v for v in x if v == 1])", 30)]:
            self.assertAlmostEqual(self.mean_reward(60, f"action a : bool; reward {rule}"), mean)

    def test_a_loop_of_if_statements_does_not_branch(self):
        count = "fn f() { let t = 0; for v in x { if v == 1 { t = t + 1 } } return t }\n"
        self.posi("-e", model(coins(40) + count + "reward f()"))

    def test_a_joint_rule_without_chance_reads_each_variable_alone(self):
        code = model("state x[1..500] : 0..1; start x ~ repeat(0, 500); action a : bool\n"
                     "next x ~ if a then [1 - v for v in x] else x")
        self.posi("-e", code + "assert info(m).independent")

    def test_unqueried_costs_one_case_for_each_legal_query(self):
        self.posi("-e", model(coins(40) + "query 1 of x; reward sum(unqueried(x)) % 2"))

    def test_a_rule_that_is_too_large_names_what_it_read(self):
        rule = "query 3 of x; action a : 1..40; reward queried(x[a])"
        self.fails(model(coins(40) + rule), "too large", "reads a, queried(x[1])", "noise", status=3)
