"""Models that are too large to list: the floor, qmdp(), online(), particles and threads."""
import json

import support

NETWORK = 'import "network"\n'
TIGER = 'import "tiger"\n'
# A hidden ring of 40 bits keeps every model below from being listed.
RING = """
  state y[1..40] : bool
  for i in 1..40 { start y[i] ~ bernoulli(0.5); next y[i] ~ bernoulli(0.2 + 0.6 * y[i % 40 + 1]) }
"""
# Only one choice of 50, made three times running, earns anything.
HABIT = f"""
model Habit {{
  horizon 6
  {RING}
  action a : 1..50
  state run : 0..3
  start run ~ 0
  next run ~ if a == 37 then min(run + 1, 3) else 0
  reward (run == 3) * (1 + y[1] - y[2])
}}
"""
# It pays to look behind a door, and then to open the right one.
PEEK = f"""
model Peek {{
  horizon 2
  {RING}
  state prize : bool
  start prize ~ y[1]
  next prize ~ prize
  action a : {{wait, peek, left, right}}
  feedback seen : bool ~ a == peek and prize
  reward if a == peek then -1 else if a == wait then 0 else if (a == left) == prize then 10 else -20
}}
"""
CHANNELS = f"""
model Coupled(H = 5, g = 1) {{
  horizon H
  discount g
  {RING}
  query 8 of y
  action send[1..40] : bool
  allow(sum(send) <= 3)
  for i in 1..40 {{ reward send[i] * (2 * y[i] - 1) }}
}}
"""


class Floor(support.Case):
    def test_it_finds_the_repeated_choice_and_says_what_was_too_large(self):
        done = self.run_script(HABIT + "let r = solve(Habit, gap = 6.4)\n"
                               "print(json([r.lower, r.method, evaluate(Habit, r.policy).value]))\n")
        lower, method, value = json.loads(done.stdout)
        self.assertEqual(method, "repeated choice")
        self.assertTrue(2.8 < lower <= 3 + 1e-9, lower)
        self.assertAlmostEqual(value, 3, delta=0.05)
        done = self.run_script(HABIT + "print(solve(Habit, seconds = 0.3).advice)\n")
        for text in done.stdout, done.stderr:
            self.assertIn("Habit has 4.398e+12 joint states", text)

    def test_measures_that_would_take_far_past_the_seconds_are_none(self):
        done = self.run_script(f"""
model Patient {{
  horizon inf
  discount 0.999999
  {RING}
  action a : bool
  reward a * (2 * y[1] - 1)
  measure(lit = sum(y))
}}
print(json(solve(Patient, seconds = 0.3).measures))
""")
        self.assertEqual(json.loads(done.stdout), {"lit": None})
        self.assertIn("the measures of Patient are given as none", done.stderr)

    def test_it_beats_a_rule_by_hand_on_a_network(self):
        found, by_hand = self.answer(NETWORK + """
let m = Network(n = 14, H = 12)
fn dark(last) = if last == none then [] else [i for i in 1..14 if not last.light[i]]
let rule = policy(act = fn(view) = {reboot = concat(dark(view.last), [0])[1]})
let r = solve(m, gap = 27)
""", "[r, evaluate(m, rule, episodes = 1500)]")
        self.assertTrue(found["simulated"])
        self.assertGreater(found["lower"], by_hand["value"])

    def test_it_takes_the_online_search_where_no_cheap_policy_looks(self):
        found = self.answer(PEEK, "solve(Peek, gap = 4)")
        self.assertEqual(found["method"], "online search")
        self.assertTrue(6 < found["lower"] <= 9, found)

    def test_the_gittins_policy_looks_before_it_walks(self):
        # Leaving at once earns 7.7, and a policy that never checks a rock can do no better.
        found = self.answer("""import "rocks"
let m = Rocks(size = 6, rocks = [[x, y] for x in 1..6 for y in 1..6 if (x + y) % 4 != 0], H = inf,
              first = [1, 3], half_distance = 20)
""", "evaluate(m, online(simulations = 1), episodes = 100)")
        self.assertGreater(found["value"], 25)

    def test_reachable_states_are_solved_exactly_and_saved(self):
        found = self.answer(f'import "{support.TOP}/tests/bench/one_good.posi"\n' + """
let m = OneGood(n = 40)
let r = solve(m)
save(r.policy, "policy.json")
""", '[r.exact, r.value, evaluate(m, load("policy.json")).value, evaluate(m, qmdp()).value]')
        self.assertTrue(found[0])
        for value in found[1:]:
            self.assertAlmostEqual(value, 1 + 0.9 * 0.8 / 0.1)
        self.assertEqual(json.loads((self.folder / "policy.json").read_text())["version"], 2)


class Qmdp(support.Case):
    def test_it_opens_a_door_past_nine_to_one(self):
        # Listening costs 1, and opening pays 110 p - 100; what follows is worth the same.
        self.run_script(TIGER + 'save(qmdp(with(Tiger(), horizon = inf)), "policy.json")\n')
        first = json.loads(self.posi("play", "policy.json", input="").stdout)
        heard = json.dumps({first["need"][0]: "left"}) + "\n"
        lines = self.posi("play", "policy.json", input=2 * heard).stdout.splitlines()
        acts = [next(iter(json.loads(line)["act"].values())) for line in lines]
        self.assertEqual(acts, ["listen", "listen", "open_right"])

    def test_it_is_myopic_where_choices_change_no_state(self):
        found = self.answer('import "channels"\nimport "fading"\n', """
[[evaluate(m, p).value for p in [qmdp(), myopic()]] for m in [Channels(H = 3), Fading(H = 2)]]""")
        for ours, myopic in found:
            self.assertAlmostEqual(ours, myopic)

    def test_it_says_when_another_policy_stands_in(self):
        done = self.run_script(NETWORK + "print(qmdp(Network(30)))\n")
        self.assertIn("mean_field", done.stdout)
        self.assertIn("qmdp() cannot plan over the states of Network", done.stderr)


class Online(support.Case):
    def test_it_repeats_itself_on_any_threads_and_after_saving(self):
        code = NETWORK + """
let m = Network(n = 14, H = 5)
let p = online(m, simulations = 20, particles = 50, rollout = random())
save(p, "policy.json")
print(json([evaluate(m, q, episodes = 300) for q in [p, load("policy.json")]]))
"""
        one, three = (self.run_script(code, "--threads", n).stdout for n in (1, 3))
        self.assertEqual(one, three)
        self.assertEqual(*json.loads(one))
        lights = json.dumps({"light": [True] * 14}) + "\n"
        self.assertEqual(self.posi("play", "policy.json", input=lights).stdout.count("reboot"), 2)

    def test_huge_sets_of_legal_choices_under_each_objective(self):
        found = self.answer(CHANNELS, """[evaluate(m, online(m, simulations = 5, particles = 30,
  rollout = qmdp(m)), episodes = 4, steps = if info(m).horizon == 5 then none else 16).value
  for m in [Coupled(), Coupled(H = inf, g = 0.5), Coupled(H = inf)]]""")
        # Three of eight channels are nearly always seen idle.
        for value, most in zip(found, [15, 6, 3]):
            self.assertTrue(0.7 * most < value <= most, found)

    def test_a_total_until_the_end_with_a_guide_in_the_language(self):
        found = self.answer("""
model Errand {
  horizon inf
  visible place : 1..3
  start place ~ 1
  action way : {slow, fast}
  next place ~ if way == fast then 3 else {min(place + 1, 3): 0.2, place: 0.8}
  until place == 3
  reward -1
}
let slow = policy(act = fn(view) = {way = "slow"})
""", """[evaluate(Errand, p, episodes = 30).value
         for p in [slow, online(simulations = 200, rollout = slow)]]""")
        self.assertLess(found[0], -6)
        self.assertEqual(found[1], -2)

    def test_a_search_by_the_clock_is_simulated(self):
        worth = self.answer(TIGER, "evaluate(Tiger(H = 2), online(seconds = 0.001, rollout = myopic))")
        self.assertFalse(worth["exact"])

    def test_refusals(self):
        self.fails("online(simulations = 5, seconds = 1)", "`simulations` or `seconds`, not both")
        self.fails("online(seconds = 0)", "seconds", "above 0")
        self.fails("online(particles = 0)", "particles")
        self.fails(TIGER + 'save(online(Tiger, rollout = policy(act = {a = "listen"})), "p.json")',
                   "cannot be saved", "`rollout`")
        self.fails(TIGER + NETWORK + "simulate(Tiger, online(rollout = myopic(Network(3))))",
                   "made for Network")
        self.fails(TIGER + "learn(Tiger, learner(plan = fn(s, k) = online()), episodes = 2)",
                   "write online(estimate)")


class Particles(support.Case):
    def test_view_belief_says_so_once_and_beats_the_light(self):
        done = self.run_script(NETWORK + """
let m = Network(n = 30, H = 6)
let p = policy(act = fn(view) { print(prob(view.belief.up[1], true)); return {reboot = 0} })
print(json([row.up[1] for row in simulate(m, p, episodes = 25, hidden = true)]))
""")
        self.assertEqual(done.stderr.count("view.belief comes from 1000 particles"), 1)
        *beliefs, states = done.stdout.splitlines()
        errors = [(float(p) - up) ** 2 for p, up in zip(beliefs, json.loads(states))]
        # The light alone is wrong once in twenty.
        self.assertLess(sum(errors) / len(errors), 0.05)
