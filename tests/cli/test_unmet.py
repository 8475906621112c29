"""What a simulation says of rewards that it never met, where the policy has a part in them."""
import json

import support

# A fault costs 1 in a step, on average, unless the policy stops.
FAULTY = """
model Faulty(seen = false, chance = 1e-7) {
  horizon 10
  if seen { visible fault : bool } else { state fault : bool }
  start fault ~ bernoulli(chance)
  next fault ~ bernoulli(chance)
  action go : bool
  reward go * (if fault then -1 / chance else 2)
}
let always = policy(act = {go = true})
let wary = policy(act = fn(view) = {go = not view.now.fault})
"""


class Unmet(support.Case):
    def evaluate(self, arguments):
        done = self.posi("--json", "-e", f"{FAULTY}print(evaluate({arguments}, episodes = 500).value)")
        return json.loads(done.stdout), done.stderr

    def test_a_loss_that_no_policy_can_foresee_counts(self):
        value, said = self.evaluate("Faulty, always")
        self.assertAlmostEqual(value, 10, places=4)
        self.assertEqual(said, "")

    def test_a_rare_sight_may_change_the_choice(self):
        for policy in "always", "wary":
            value, said = self.evaluate(f"Faulty(seen = true), {policy}")
            self.assertAlmostEqual(value, 20, places=4)
            self.assertIn("up to 10 lower", said)

    def test_a_loss_that_is_often_avoided_on_sight_is_no_doubt(self):
        value, said = self.evaluate("Faulty(seen = true, chance = 0.02), wary")
        self.assertAlmostEqual(value, 19.6, delta=0.2)
        self.assertEqual(said, "")

    def test_a_rare_choice_is_a_doubt(self):
        gamble = "policy(act = {{go = true}: 1e-9, {go = false}: 1 - 1e-9})"
        self.assertIn("no simulated episode", self.evaluate(f"Faulty(chance = 0.01), {gamble}")[1])
        self.assertEqual(self.evaluate("Faulty(chance = 0.01), policy(act = {go = false})"), (0, ""))

    def test_solve_keeps_a_policy_that_avoids_a_fine(self):
        lower, earned = json.loads(self.posi("--json", "-e", """
            model Fined(n = 30) {
              horizon 8; state ch[1..n] : 0..4; query 3 of ch; pick c; action send : bool
              for i in 1..n {
                start ch[i] ~ uniform(0..4)
                next ch[i] ~ {ch[i]: 0.5 + 0.4 * i / n, uniform(0..4): 0.5 - 0.4 * i / n}
              }
              reward send * (if ch[c] == 0 then -1e4 else ch[c])
            }
            print(solve(Fined, gap = 5).lower, evaluate(Fined, whittle(), episodes = 500).value)
            """).stdout)
        self.assertAlmostEqual(lower, earned - 1, delta=1.2)
