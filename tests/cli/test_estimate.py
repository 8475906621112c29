"""Classes, learners and fits: what they refuse, what they warn of, and measured data."""
import json
import math

from support import SHARED, Case, needs, needs_shared

PRELUDE = """import "channels"
import "fading"
import "lock"
model Chain(recover = 0.3, stay = 0.8, H = 10) {
  horizon H
  state ch : {busy, idle}
  query 1 of ch
  start ch ~ uniform([busy, idle])
  let p = if ch == idle then stay else recover
  next ch ~ {idle: p, busy: 1 - p}
  reward ch == idle
}
let unit = between(0, 1)
let rows = simulate(Chain, random(), episodes = 100)
"""


class Estimating(Case):
    def run_code(self, code, *options):
        return self.posi("run", self.write("test.posi", PRELUDE + code).name, *options)

    def refuses(self, cases, status=2):
        for code, words in cases:
            with self.subTest(code):
                self.fails(PRELUDE + code, words, status=status)

    def test_bad_classes(self):
        self.refuses([
            ("psrl([])", "a list of models, family(...) or tables(...)"),
            ("omle_posi(Chain)", "a list of models"),
            ("psrl([Chain, 3])", "in member 2 of the class"),
            ("psrl([Chain, Fading])", "members 1 and 2"),
            ("learn(Fading, psrl([Chain]), 5)", "must share its variables"),
            ("learn(Chain, psrl([Chain, Chain(H = 3)]), 5)", "member 2 of its class"),
            ("learn(Chain, psrl([with(Chain, discount = 0.5)]), 5)", "the discounts differ"),
            ("between(1, 0)", "the lower first"),
            ("family(Chain, stay = 0.5)", "needs a free parameter"),
            ("family(fn(p) = p, p = unit)", "must return a model"),
            ("family(Chain, stya = unit)", "stya"),
            ("fit(family(Chain, stay = between(0, 1.9)), rows)", "in the family's model for"),
            ("fit(family(fn(h) = Chain(H = round(h)), h = between(10, 20)), rows)",
             "but not variables, the horizon or the discount")])

    def test_bad_settings(self):
        self.refuses([
            ("omle_posi([Chain], beta = -1)", '"paper"'),
            ("mops([Chain], gamma = 0)", "above 0"),
            ("psrl([Chain], growth = 2)", "`growth` does not apply"),
            ("psrl([Chain], prior = [1, 2])", "a weight for each of the 1 models"),
            ("psrl(family(Chain, stay = unit), prior = 2)", "uniform over its ranges"),
            ("learn(Fading, omle_posi([Fading], alpha = 0.9), 5)", "lower `alpha`")])

    def test_bad_data(self):
        self.refuses([
            ("fit([Chain], [])", "no rows"),
            ("fit([Chain], rows, smoothing = 1)", "only to tables()"),
            ('fit(tables(Chain), [{ch = none}])', "show nothing that the model draws"),
            ('fit([Chain(stay = 1)], [{ch = c} for c in ["busy", "idle", "idle", "busy", "idle"]])',
             "step 4 of episode 1 impossible"),
            ('fit(tables(Chain), [{ch = "idle", reward = 5}])', "leave out the `reward` column"),
            ("fit([Lock], [{x = [0, 0], a = 1} for i in 1..9])", "an episode has 9 steps")])

    def test_limits(self):
        self.refuses([
            ("family(fn(p, q) = Chain, p = between(0, 1, size = 1000), q = unit)", "use tables()"),
            ("tables(Lock(d = 24))", "free probabilities"),
            ("let m = Fading(n = 20, H = 2)\nfit([m], simulate(m, random()))", "linked sub-states")
        ], status=3)

    @needs("glpk")
    def test_too_many_distances(self):
        self.refuses([("learn(Chain, e2d([Chain(stay = s) for s in linspace(0, 1, 80)]), 5)",
                       "Hellinger distances")], status=3)

    def test_warnings(self):
        far = "[Chain(stay = s) for s in [0.2, 0.4]]"
        narrow = "family(Chain, stay = between(0.1, 0.4))"
        odd = "[r for r in simulate(Chain, random(), 1000) if r.step % 2 == 1]"
        for code, words in [
            (f"learn(Chain, omle_posi({far}), 200)", "no model of the learner's class fits"),
            (f"learn(Chain, psrl({narrow}), 200)", "no model of the learner's class fits"),
            ("learn(Chain, psrl([Chain(stay = 1)]), 9)", "no model of the learner's class fits"),
            (f"fit({far}, rows)", "no model of the class fits the data"),
            (f"fit({narrow}, rows)", "stay is at an end of its range"),
            ("fit([Chain, Chain], rows)", "members 1 and 2 of the class fit the data equally"),
            ("fit(family(fn(p) = Chain(), p = between(0, 1, size = 7)), rows, starts = 1)",
             "do not determine p[1]; p[2]; p[3]; p[4]; p[5]; and 2 more"),
            ("fit(tables(Chain(0.5, 0.5)), rows)", "ch' depends on nothing"),
            ("fit(tables(Chain), [{reward = r.reward} for r in rows])", "never show ch"),
            ("fit(tables(Fading), simulate(Fading, random(), 50), iterations = 1)", "still rising"),
            (f"fit(tables(Chain), {odd})", "as well with a probability of ch' given ch ="),
            (f"fit(family(Chain, stay = unit, recover = unit), {odd})", "fit about as well with"),
            ('fit(tables(Chain), [{ch = "idle"}])', "One episode has only one start"),
            ("fit([Lock], [{x = [0, 0]}, {x = [1, 1]}])", "chosen uniformly at random"),
            ("learn(Channels, omle_posi([Channels]), 5)", "revealing"),
            ("learn(Channels, omle_posi(tables(Channels)), 2)", "revealing"),
            ("learn(Lock, mops([Lock]), 5)", "neither revealing nor decodable"),
            ("let m = Fading(2, H = 2)\nlearn(m, omle_posi(tables(m), alpha = 2), 3)",
             "a less revealing one was played"),
        ]:
            with self.subTest(code):
                self.assertIn(words, self.run_code(code).stderr)

    def test_episodes_longer_than_the_horizon(self):
        flat = "[{ch = r.ch, query = r.query} for r in rows]"
        for code, words in [
            (f"fit([Chain], {flat})", "one episode of 1000 steps, but the horizon of Chain is 10"),
            ("fit([Chain(H = 9)], rows)", "in 100 of their 100 episodes the data run on"),
            ("fit(tables(Chain(H = 4)), concat(rows[1..4], rows[11..20]))", "in 1 of their 2")
        ]:
            with self.subTest(code):
                self.assertRegex(self.run_code(code).stderr, f"{words}.*split = true.*split = false")
        endless = "with(Chain, horizon = inf, discount = 0.9)"
        self.refuses([(f"fit([{endless}], rows, split = true)", "Chain has none")])
        self.assertEqual(self.run_code(f"""
            fit([Chain(H = 11)], rows)
            let unbroken = fit([{endless}], {flat}).log_likelihood
            assert fit([Chain], {flat}, split = false).log_likelihood == unbroken""").stderr, "")

    def test_a_split_log_is_the_log_with_its_episodes_marked(self):
        self.assertEqual(self.run_code("""
            model Fuse {
              horizon 3
              visible lit : bool
              start lit ~ bernoulli(0.1)
              next lit ~ bernoulli(if lit then 0.9 else 0.2 * step)
              reward {lit: 0.8, 2: 0.2}
            }
            let marked = simulate(Fuse, random(), episodes = 200)[1..599]
            let flat = [{lit = r.lit, reward = r.reward} for r in marked]
            let split = fit([Fuse], flat, split = true)
            assert split.log_likelihood == fit([Fuse], marked).log_likelihood""").stderr, "")

    def test_a_class_that_fits_gets_no_warning(self):
        done = self.run_code("let class = family(Chain, stay = unit, recover = unit)\n"
                             "learn(Chain, [omle_posi(class), psrl([Chain, Chain(0.5)])], 300)\n"
                             "fit(class, rows)\nprint(class, tables(Chain), unit)")
        self.assertEqual(done.stderr, "")
        self.assertIn("family of Chain with 2 free parameters", done.stdout)
        self.assertIn("tables of Chain with 3 free parameters", done.stdout)

    def test_results_do_not_depend_on_threads_or_checkpoints(self):
        code = ("let m = Fading(2, H = 2)\n"
                "let listed = [Fading(2, a, H = 2) for a in [0.55, 0.85]]\n"
                "let smooth = family(Fading, n = 2, H = 2, accuracy = between(0.5, 1))\n"
                "let learners = [psrl(), mops(listed, prior = [1, 2]), psrl(smooth)]\n"
                "print(json([r.curve for r in learn(m, learners, 40, runs = 3)]))")
        outputs = {self.run_code(code, *options).stdout for options in [
            ("--threads", 1), ("--threads", 3, "--checkpoint", "store"), ("--checkpoint", "store")]}
        self.assertEqual(len(outputs), 1)

    def test_a_log_with_gaps_is_fitted_saved_and_loaded(self):
        self.write("log.csv", "step,ch\n1,idle\n2,\n3,idle\n4,busy\n7,busy\n8,busy\n9,idle\n")
        done = self.run_code('let log = read_csv("log.csv")\n'
                             "let fitted = fit(tables(Chain), log)\n"
                             'save(fitted.model, "fitted.posi")\n'
                             'let fits = [fit([Chain], log), fitted, fit([load("fitted.posi")], log)]\n'
                             "print(json([f.log_likelihood for f in fits]))")
        known, fitted, loaded = json.loads(done.stdout)
        # Over n steps, busy stays busy with chance 0.4 + 0.6 / 2^n, and idle with 0.6 + 0.4 / 2^n.
        self.assertAlmostEqual(known, math.log(0.5 * 0.7 * 0.2 * 0.475 * 0.7 * 0.3))
        self.assertGreater(fitted, known)
        self.assertAlmostEqual(loaded, fitted)

    def test_an_episode_that_starts_where_another_stops_is_doubted(self):
        for rows, doubted in (("1,1 1,2 2,1 2,2", False), ("1,1 1,2 2,2 2,4", False),
                              ("1,1 1,2 2,3 2,4", True), (",1 1,2 2,1 2,2", True)):
            self.write("log.csv", "episode,step,ch\n" + rows.replace(" ", ",idle\n") + ",idle\n")
            done = self.run_code('fit([Chain], read_csv("log.csv"))')
            self.assertEqual("just where the one before it stops" in done.stderr, doubted, rows)

    @needs_shared
    def test_measured_noise(self):
        path = json.dumps(str(SHARED / "data/meyer-heavy.txt"))
        done = self.run_code(
            f'let data = [{{ch = if r[1] < -90 then "idle" else "busy"}}\n'
            f"            for r in read_matrix({path})]\n"
            "let free = fit(tables(Chain), data).parameters\n"
            "let two = fit(family(Chain, recover = unit, stay = unit), data).parameters\n"
            "print(json([free[4].probability, free[6].probability, two.recover, two.stay]))")
        self.assertEqual([round(p, 4) for p in json.loads(done.stdout)], [0.1435, 0.7973] * 2)
