"""`check`, the learners' warnings and the measured regret agree on who has a guarantee."""
import json

import support

# The first sub-state is the best, but where `bold` matters it needs what its rivals do not.
MODEL = """model M(seen) {{
  horizon 2
  state x[1..4] : bool
  state lamp : bool
  query seen of x
  pick c
  action bold : bool
  start lamp ~ false
  next lamp ~ bold
  feedback echo : bool ~ bold
  {rewards}
  for i in 1..4 {{
    start x[i] ~ false
    next x[i] ~ bernoulli({chance})
  }}
}}
"""
RIVALRY = "if {} == 1 then bold else if bold then 0.6 else 0.7"
PAYS = MODEL.format(rewards="reward " + RIVALRY.format("c"), chance=0.5)
MOVES = MODEL.format(rewards="reward x[c]", chance=RIVALRY.format("i"))
COSTS = MODEL.format(rewards="reward x[c]\nreward -0.3 * bold", chance="if i == 1 then 1 else 0.3")


class Premises(support.Case):
    def trial(self, model, seen, learner):
        """The verdict, the warning, and the growth of regret over 16 times the episodes."""
        done = self.posi("run", self.write("trial.posi", f"""{model}
            let regrets = [learn(M({seen}), {learner}, episodes = K, runs = 4).regret_fixed
                           for K in [4000, 64000]]
            print(json([check(M({seen})).learners, regrets[2] / regrets[1]]))"""))
        verdicts, growth = json.loads(done.stdout)
        verdict, = (row for row in verdicts if learner.startswith(row["learner"] + "("))
        return verdict, done.stderr, growth

    def test_linear_regret_is_not_promised_a_root(self):
        for model, rule in [(PAYS, "the reward reads bold"), (MOVES, "`next x[1]` reads bold")]:
            for learner in ["oipol()", "pdol()"]:
                with self.subTest(rule=rule, learner=learner):
                    verdict, warning, growth = self.trial(model, 2, learner)
                    self.assertGreater(growth, 12)
                    self.assertIs(verdict["applies"], False)
                    self.assertIsNone(verdict["order"])
                    self.assertIn(rule, verdict["reason"])
                    self.assertEqual(warning.count("runs without its guarantee"), 1)
                    self.assertIn(f"trial.posi:{verdict['line']} breaks with bold", warning)

    def test_a_redrawn_sub_state_is_moved_by_its_rivals(self):
        _, warning, growth = self.trial(MOVES, 1, 'oiposl(redraw = "step")')
        self.assertGreater(growth, 12)
        self.assertIn('that needs redraw = "episode"', warning)

    def test_a_promised_root_shows(self):
        for model, seen, learner in [(COSTS, 2, "oipol()"), (COSTS, 3, "pdol()"),
                                     (MOVES, 1, "oiposl()"), (PAYS, 1, "oipol()"),
                                     (PAYS, 1, 'oiposl(redraw = "step")')]:
            with self.subTest(seen=seen, learner=learner):
                verdict, warning, growth = self.trial(model, seen, learner)
                self.assertIs(verdict["applies"], True)
                self.assertNotIn("guarantee", warning)
                self.assertLess(growth, 8)  # a root gives 4, and a line 16
