"""What the planning functions say to bad arguments, and how a search ends early."""
import json
import signal
import subprocess
import time

from support import ENV, POSI, TOP, Case

IMPORTS = "".join(f'import "{name}"\n' for name in "channels fading harvest lock tiger".split())
LONG = "Channels(linspace(0.6, 0.95, 8), linspace(0.1, 0.2, 8), H = 40)"


class Refusals(Case):
    def refuse(self, cases, status=2):
        for code, words in cases:
            with self.subTest(code):
                self.fails(IMPORTS + code, words, status=status)

    def test_arguments(self):
        self.refuse([
            ("solve(Tiger, gap = -1)", "0 or more"),
            ("solve(Tiger, seconds = 0)", "above 0"),
            ("with(Tiger, horizon = 0)", "horizon"),
            ("with(Channels, horizon = -inf)", "horizon"),
            ("with(Lock, horizon = 9)", "step"),
            ("evaluate(Tiger, 3)", "a policy"),
            ("evaluate(Tiger, random(), episodes = 0)", "episodes"),
            ("simulate(with(Tiger, horizon = inf, discount = 0.9), random())", "steps"),
            ("evaluate(Tiger, solve(Channels).policy)", "made for Channels"),
        ])
        self.refuse([("simulate(Tiger, random(), episodes = 1e11)", "keeps only the mean")], 3)

    def test_a_value_that_overflows(self):
        model = "model M { horizon 3; state s : bool; start s ~ true; next s ~ s; reward 1e308 }"
        self.fails(model + "\nsolve(M)", "larger unit", status=3)

    def test_arrays_of_actions_declared_in_turn(self):
        def play(a):
            return ("model M { horizon 2\n"
                    "for i in 1..2 { action a[i] : bool; action b[i] : bool }\n"
                    "reward a[1] + b[2] }\n"
                    f"let p = policy(act = fn(v) = {{a = {a}, b = [false, true]}})\n"
                    "assert evaluate(M, p).value == 4")
        self.posi("-e", play("[true, false]"))
        for wrong in "[true]", "[true, false, true]":
            self.fails(play(wrong), "`a`", "a value for each member")

    def test_policies_that_do_not_apply(self):
        self.refuse([
            ("best_fixed(Tiger)", "no query"),
            ("evaluate(Fading, best_fixed())", "not independent"),
            ("whittle(Fading)", "not a restless bandit"),
            ("whittle(Harvest)", "reads an action"),
            ("whittle_index(Channels, 5, [0.5, 0.5])", "position"),
        ])

    def test_answers_of_a_written_policy(self):
        def play(arguments):
            return f"evaluate(Channels, policy({arguments}))"
        self.refuse([
            (play(""), "gives no query"),
            (play("query = 1"), "queries exactly 2"),
            (play("query = [1, 5]"), "positions run from 1 to 4"),
            (play("query = [1, 1]"), "position 1 twice"),
            (play("query = [1, 2]"), "does not choose `c`"),
            (play("query = [1, 2], act = 1"), "must be a record"),
            (play("query = [1, 2], act = {c = 3}"), "not in its query"),
            (play("query = [1, 2], act = {c = 7}"), "not in its set"),
            (play("query = [1, 2], act = {c = 1, speed = 2}"), "`speed`"),
            (play("query = fn(view) = view.last.query"), "in the policy's `query`, at step 1"),
            (play("query = fn(view) = view.memory"), "only if the policy has `init`"),
            (play("update = fn(m, row) = m"), "needs `init`"),
            (play("init = 0, update = 1"), "must be a function"),
            (play("init = 0, update = fn(m) = m"), "two parameters"),
            (play("init = fn() = none"), "`init` must return the first memory"),
            (play("query = [1, 2], act = {c = 1}, init = 0, update = fn(m, row) = none"),
             "`update` must return the new memory"),
        ])

    def test_a_long_run_keeps_only_what_a_policy_reads(self):
        code = """import "endless"
            let p = policy(query = fn(v) = if v.last == none then 1 else v.memory[1], init = [1],
                           update = fn(m, row) = [3 - m[1]])
            print(evaluate(Spectrum, p, episodes = 1, steps = 100000).value)"""
        self.assertAlmostEqual(float(self.posi("-e", code, "--memory", "4M").stdout), 0.5,
                               delta=0.03)

    def test_beliefs(self):
        self.refuse([
            ("choices(Channels, {hc = 1})", "`hc`"),
            ("choices(Channels, {ch = [1]})", "each of its 4 members"),
            ("choices(Channels, {ch = [[0.5, 0.6], none, none, none]})", "no belief about ch[1]"),
            ('choices(Channels, {ch = [none, "free", none, none]})', "no belief about ch[2]"),
            ("choices(Channels, step = 7)", "step"),
        ])
        wide = "Channels(linspace(0, 1, 40), linspace(0, 1, 40), sensed = 9)"
        self.refuse([(f"choices({wide})", "too many for a table")], 3)

    def test_a_trace_must_have_what_is_read(self):
        model = """model M { horizon 2; state x : bool; state y : bool; action a : bool
            start x ~ true; start y ~ true; next x ~ y; reward x and a\n%s }
            evaluate(M, random(), trace = [{x = 1}, {x = 0}])"""
        kept = "next y ~ not y; "
        for rules, words in [
                (kept + "emit e : bool ~ y", "the emission e at test.posi:3 reads y"),
                (kept + "feedback f : bool ~ y'", "the feedback f at"),
                (kept + "noise n : bool ~ bernoulli(y / 2); reward n", "the noise n at"),
                (kept + "measure(cost = y)", "the measure cost at"),
                (kept + "until y", "the `until` at"),
                (kept + "query 1 of y", "the query reads y"),
                ("next y ~ a; reward y", "the reward at")]:
            with self.subTest(rules):
                self.fails(model % rules, "no value of y at step 1", words)

    def test_traces(self):
        def replay(table):
            return f"evaluate(Channels, random(), trace = {table})"
        self.refuse([(replay(table), words) for table, words in [
            ("simulate(Channels, random())", "hidden = true"),
            ("3", "must be a table"),
            ("[]", "no rows"),
            ("[1]", "must be a record"),
            ("[{channel = 1}]", "no column of the table"),
            ('[{ch = ["idle", "free"]}]', "row 1 of the table: `ch[2]` is"),
            ("[{ch = 1}]", "a list of 4 values"),
            ("[{c = 1, C = 2}]", "two columns"),
            ('[{query = "1 9"}]', "positions run from 1 to 4"),
            ("[{query = [1, 1]}]", "twice"),
            ("[{query = 1}]", "at least 2"),
            ("[{query = [1, 2], c = 3}]", "not one of the row's `query`"),
            ('[{c = 1, reward = "high"}]', "must be a number"),
            ("[{c = 1, step = 0}]", "counts from 1"),
            ("[{c = 1, ended = 2}]", "true or false"),
            ("[{c = 1, episode = e} for e in [1, 2, 1]]", "goes back to 1"),
            ("[{c = 1, episode = 1, step = s} for s in [2, 1]]", "sort the table"),
            ("[{c = 1, episode = 1, ended = true} for s in 1..2]", "goes on after `ended`"),
        ]])


class Stopping(Case):
    def test_seconds(self):
        done = self.posi("-e", IMPORTS + f"print(json(solve({LONG}, seconds = 0.2)))")
        result = json.loads(done.stdout)
        self.assertEqual(result["stopped"], "seconds")
        self.assertLess(result["lower"], result["upper"])

    def test_interrupt(self):
        code = IMPORTS + f"let m = {LONG}\nprint(1)\nprint(solve(m, seconds = 500))"
        with subprocess.Popen([POSI, "-e", code], env=ENV, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as child:
            child.stdout.readline()
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            output, warnings = child.communicate(timeout=100)
        self.assertEqual(output, "")
        self.assertIn("only known to be from", warnings)
        self.assertEqual(child.returncode, 130)

    def test_interrupt_ends_a_sweep(self):
        script = (TOP / "tests/faults/interrupted_sweep.posi").read_text()
        self.write("sweep.posi", script.replace("\nsave", "\nprint(1)\nsave"))
        env = {**ENV, "POSI_PATH": str(TOP / "models")}
        with subprocess.Popen([POSI, "run", "sweep.posi"], env=env, text=True, cwd=self.folder,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            child.stdout.readline()
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            child.communicate(timeout=100)
        self.assertEqual(child.returncode, 130)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["sweep.posi"])
