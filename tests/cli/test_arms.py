"""Finding arms, refusing indices, and playing models made of arms."""
import json
import random
import statistics
import subprocess

import support

LINKS = """model M(n = 3, H = 6) {
  horizon H
  visible age[1..n] : 1..4
  state up[1..n] : bool
  %s
  for i in 1..n {
    start age[i] ~ 1
    start up[i] ~ bernoulli(0.5)
    next age[i] ~ if %s and up[i] then 1 else min(age[i] + 1, 4)
    next up[i] ~ %s
    reward -age[i]
  }
}
"""


def links(head="query 1 of up", chosen="queried(up[i])",
          moves="bernoulli(if up[i] then 0.6 + 0.3 * i / n else 0.3)"):
    return LINKS % (head, chosen, moves)


BY_SELECTOR = links("action serve : 1..n", "serve == i")
BY_BUDGET = links("action send[1..n] : bool; allow(sum(send) <= 1)", "send[i]")
BY_POWER = links("action power[1..n] : 0..2; allow(sum(power) <= 3); reward -0.1 * sum(power)",
                 "power[i] >= 1 + i % 2")
CELLS = """model M {
  horizon 3
  visible late[1..2, 1..3] : bool
  action serve[1..2] : 1..3
  for b in 1..2 { for u in 1..3 { start late[b, u] ~ true; next late[b, u] ~ serve[b] != u } }
  reward -late[1, 1]
}
"""
UNINDEXABLE = """model M(n = 2) {
  discount 0.9
  visible x[1..n] : 1..3
  action on[1..n] : bool
  allow(sum(on) == n / 2)
  let moves = [[[0.1902, 0.4156, 0.3942], [0.5676, 0.4191, 0.0133], [0.0191, 0.1097, 0.8712]],
               [[0.7796, 0.0903, 0.1301], [0.1903, 0.1863, 0.6234], [0.2901, 0.3901, 0.3198]]]
  let pays = [[0.458, 0.5308, 0.6873], [0.9631, 0.7963, 0.1057]]
  for i in 1..n {
    start x[i] ~ uniform(1..3)
    next x[i] ~ weighted(1..3, moves[on[i] + 1][x[i]])
    reward pays[on[i] + 1][x[i]]
  }
}
"""


class Finding(support.Case):
    def test_each_way_of_choosing(self):
        for model, own in [(links(), []), (BY_SELECTOR, []), (BY_BUDGET, ["send"]), (BY_POWER, ["power"]),
                           (links("probe 1 of up; pick c; feedback ack : bool ~ up[c]"), [])]:
            info = self.answer(model, "info(M)")
            self.assertTrue(info["restless"])
            self.assertEqual(info["arms"],
                             [[f"{name}[{i}]" for name in ("age", "up", *own)] for i in (1, 2, 3)])
            self.assertIsNone(info.get("ties"))

    def test_a_join_is_named_wherever_it_matters(self):
        model = links(moves="bernoulli(if up[if i == 2 then 1 else i] then 0.8 else 0.3)")
        reason = "`next up[2]` reads up[1], which joins up[1] and up[2]"
        info = self.answer(model, "info(M)")
        self.assertFalse(info["restless"])
        self.assertEqual([(tie["reason"], tie["line"]) for tie in info["ties"]], [(reason, 10)])
        said = self.run_script(model + "print(check(M))").stdout
        self.assertIn(f"{reason} (test.posi:10)\n        to part them, let it read only its own", said)
        for call in ("whittle(M)", "whittle_index(M, 1, [0.5, 0.5])"):
            self.fails(model + call, "is not a restless bandit", reason, "test.posi:10", "to part the arms")

    def test_advice_fits_the_join(self):
        sky = "query 1 of up; state sky : bool; start sky ~ true; next sky ~ bernoulli(0.5)"
        for model, advice in [(links(sky, moves="bernoulli(0.3 + 0.4 * sky)"), "its own copy of sky"),
                              (links("query 1 of up; reward -max(age)"), "write the reward as a sum"),
                              (links("action serve : 1..n; reward -max(age)", "serve == i"), "as a sum"),
                              (CELLS, "replace serve with an array of actions")]:
            self.assertIn(advice, self.answer(model, "info(M).ties[1].advice"))

    def test_a_budget_that_is_too_large_says_why(self):
        head = "action send[1..n] : bool; allow(sum([sqrt(i) * send[i] for i in 1..n]) <= 50)"
        self.fails(links(head, "send[i]") + "M(60)", "scale any weights to whole numbers", status=3)


class Indices(support.Case):
    AT = "{age = 2, up = bernoulli(0.4)}"

    def test_how_an_arm_is_chosen_moves_no_index(self):
        told = "; for i in 1..n { feedback ack[i] : bool ~ %s and up[i] }"
        models = [links(), links("query 0..2 of up; reward 3"),
                  links("action serve : 1..n" + told % "serve == i", "serve == i"),
                  links("action send[1..n] : bool; allow(sum(send) <= 2)" + told % "send[i]", "send[i]")]
        first, *rest = [self.answer(model, f"whittle_index(M, 2, {self.AT}).index") for model in models]
        for index in rest:
            self.assertAlmostEqual(index, first, places=8)

    def test_what_an_index_would_leave_out_is_refused_and_still_played(self):
        for model, reason in [(links("query 1 of up; until age[1] == 4"), "`until`"),
                              (links(moves="bernoulli(if up[i] then 0.9 - 0.1 * step else 0.3)"), "`step`"),
                              (links("query 1 of up; emit any_up : bool ~ any(up)"), "tells of several arms"),
                              (links("query 1 of up; action loud : bool; reward loud * sum(up)"), "share")]:
            self.fails(model + f"whittle_index(M, 1, {self.AT})", "has no Whittle index", reason)
            played, idle = self.answer(model, "[evaluate(M, p).value for p in [whittle(), random()]]")
            self.assertGreater(played, idle)

    def test_more_than_two_actions_have_no_index(self):
        for call in ("whittle(M)", f"whittle_index(M, 1, {self.AT})"):
            self.fails(BY_POWER + call, "more than two ways", "solve(m).policy")

    def test_a_belief_must_cover_the_arm(self):
        spare = "query 1 of up; state on[1..2] : bool; for x in on { start x ~ true; next x ~ x }"
        for belief, words in [("{age = 2}", "lacks up[1]"), ("[0.5, 0.5]", "has 2 sub-states"),
                              ("{age = 2, up = true, on = true}", "no sub-state in on"),
                              ("{age = uniform(1..2), up = true}", "age[1] is visible")]:
            self.fails(links(spare) + f"whittle_index(M, 1, {belief})", words)

    def test_whittle_follows_the_index(self):
        self.run_script(links() + """
            let m = M(4, 5)
            let by_index = policy(query = fn(view) = argmax([
              whittle_index(m, i, {age = view.now.age[i], up = view.belief.up[i]}).index for i in 1..4]))
            assert abs(evaluate(m, by_index).value - evaluate(m, whittle()).value) < 1e-9""")

    def test_an_arm_that_is_not_indexable(self):
        found = self.answer(UNINDEXABLE, "whittle_index(M, 1, 1)")
        self.assertFalse(found["indexable"])
        self.assertIn(found["witness"], (1, 2, 3))
        got, by_index = self.answer(UNINDEXABLE,
                                    "[solve(M(100), gap = 15), evaluate(M(100), whittle(), 200)]")
        self.assertLess(got["gap"], 0.02 * got["upper"])
        self.assertLess(by_index["value"], 0.96 * got["upper"])


class Playing(support.Case):
    def test_myopic_lists_no_acts(self):
        """In one step each sensed channel earns 0.5 * 0.9."""
        detectors = (support.TOP / "tests/bench/detectors.posi").read_text()
        got = self.answer(detectors, "evaluate(Detectors(H = 1), myopic(), episodes = 4000)")
        self.assertAlmostEqual(got["value"], 5 * 0.45, delta=4 * got["stderr"] + 1e-9)

    def test_random_play_is_valued_exactly(self):
        """Each of the 30 ages is 1, and then 2 unless its link is both polled and up."""
        got = self.answer(links("query 6 of up"), "evaluate(M(30, 2), random())")
        self.assertTrue(got["exact"])
        self.assertAlmostEqual(got["value"], -30 * (3 - 6 / 30 * 0.5))

    def test_threads_change_nothing(self):
        code = links("query 20 of up") + "print(json(solve(M(200, 12), gap = 40)))"
        self.assertEqual(*(self.run_script(code, "--threads", count).stdout for count in (1, 3)))

    def test_a_dual_that_is_cut_short_says_so(self):
        """So many prices get a search that cannot tell when it is done."""
        pairs = "action send[1..n] : bool; for i in 2..n { allow(send[i - 1] + send[i] <= 1) }"
        got = self.answer(links(pairs, "send[i]"), "solve(M(20, inf), gap = 10)")
        self.assertTrue(got["method"].endswith("Lagrangian bound, cut short"), got["method"])

    def test_a_policy_that_cannot_be_simulated_is_still_the_priced_one(self):
        got = self.answer(links("query 3 of up"), "solve(M(30, 10^9))")
        self.assertEqual((got["lower"], got["simulated"]), (-120e9, False))
        self.assertIn("priced policy", got["method"])

    def test_a_learner_plans_its_members_by_their_arms(self):
        model = links("query 3 of up")
        learned, best, idle = self.answer(model, """[evaluate(M(20), p, episodes = 2000).value
            for p in [learn(M(20), psrl([M(20)]), episodes = 3).policy, whittle(), random()]]""")
        self.assertLess(abs(learned - best), (best - idle) / 10)

    def test_a_saved_policy_is_played_against_another_world(self):
        n, dice, returns = 24, random.Random(1), []
        value = json.loads(self.run_script(BY_POWER + f"""let found = solve(M({n}), gap = 10)
            assert found.method == "priced policy and Lagrangian bound"
            save(found.policy, "p.json")
            print(json(evaluate(M({n}), found.policy, episodes = 5000).value))""").stdout)
        self.assertEqual(json.loads((self.folder / "p.json").read_text())["version"], 2)
        with subprocess.Popen([support.POSI, "play", "p.json"], cwd=self.folder, text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
            def send(seen):
                print(json.dumps(seen), file=agent.stdin, flush=True)
                return json.loads(agent.stdout.readline())

            agent.stdout.readline()
            for _ in range(100):
                ages, ups = [1] * n, [dice.random() < 0.5 for _ in range(n)]
                returns.append(0)
                for _ in range(6):
                    powers = list(send({"age": ages})["act"].values())
                    self.assertLessEqual(sum(powers), 3)
                    returns[-1] -= sum(ages) + 0.1 * sum(powers)
                    ages = [1 if power >= 1 + i % 2 and up else min(age + 1, 4)
                            for i, (power, up, age) in enumerate(zip(powers, ups, ages), 1)]
                    ups = [dice.random() < (0.6 + 0.3 * i / n if up else 0.3) for i, up in enumerate(ups, 1)]
                send({"episode": "end"})
        self.assertAlmostEqual(statistics.fmean(returns), value, delta=4 * statistics.stdev(returns) / 10)

    def test_damaged_prices_are_refused(self):
        self.run_script(links("query 6 of up") + 'save(solve(M(40), gap = 20).policy, "p.json")')
        good = json.loads((self.folder / "p.json").read_text())
        for key, part in [("nodes", 0), ("nodes", "x"), ("prices", []), ("prices", [[1, 2]]),
                          ("prices", [[1e300]]), ("prices", [[0]] * 8), ("prices", [[None]])]:
            self.write("bad.json", json.dumps({**good, "policy": {**good["policy"], key: part}}))
            self.assertIn("is damaged", self.posi("play", "bad.json", status=2, input="").stderr)
