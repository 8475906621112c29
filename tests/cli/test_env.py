"""posi env: its lines, and what `posi play` earns when the two are piped together."""
import json
import signal
import subprocess

from support import ENV, POSI, SANITIZED, TOP, Case

ENV["POSI_PATH"] = str(TOP / "models")
STILL = ["channels", "--set", "stay=[1, 0]", "--set", "recover=[1, 0]", "--set", "sensed=1", "--set", "H=2"]
BANK = """model Bank {
  horizon 2
  visible cash : 0..3
  action pay[1..2] : 0..1
  start cash ~ 1
  allow(sum(pay) <= cash)
  next cash ~ cash - sum(pay)
  feedback thanked : bool ~ pay[1] == 1
  reward pay[1]
  measure(spent = sum(pay))
}"""


class Piped(Case):
    def piped(self, model, *agent, statuses=(0, 0)):
        """The summary, or else what the environment says."""
        options = dict(cwd=self.folder, env=ENV, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        with subprocess.Popen([POSI, "env", *map(str, model), "--json"], stderr=subprocess.PIPE,
                              **options) as env:
            options.update(stdin=env.stdout, stdout=env.stdin)
            with subprocess.Popen([POSI, "play", *map(str, agent)], **options) as play:
                env.stdin.close()
                env.stdout.close()
                said = env.stderr.read()
        self.assertEqual((env.returncode, play.returncode), statuses, said)
        return json.loads(said.splitlines()[-1]) if statuses[0] == 0 else said

    def solved(self, *model):
        return json.loads(self.posi("solve", *model, "--json", "-o", "policy.json").stdout)

    def test_a_policy_earns_its_value(self):
        episodes = 300 if SANITIZED else 2000
        for model in [["tiger"], ["channels"], ["rocks"], ["rock_queries"], ["repair"], ["sensing"],
                      ["queue"], ["tiger", "--horizon", "inf", "--discount", "0.3"],
                      ["spectrum", "--horizon", "3"]]:
            with self.subTest(model):
                plan = self.solved(*model)
                summary = self.piped([*model, "--episodes", episodes], "policy.json")
                self.assertEqual(summary["episodes"], episodes)
                self.assertAlmostEqual(summary["value"], plan["value"], delta=4 * summary["stderr"] + 1e-6)
                self.assertLess(summary["stderr"], 12 / episodes**0.5)
        self.assertAlmostEqual(summary["measures"]["collisions"], plan["measures"]["collisions"], delta=0.06)

    def test_an_average(self):
        plan = self.solved("energy")
        summary = self.piped(["energy", "--steps", 500, "--episodes", 12], "policy.json")
        self.assertAlmostEqual(summary["value"], plan["value"], delta=4 * summary["stderr"] + 0.01)
        self.assertEqual(self.piped(["energy", "--steps", 7], "policy.json")["steps"], 7)

    def test_the_agents_draws_are_not_natures(self):
        self.write("guess.posi", """model Guess { horizon 1; state x : bool; action a : bool
            start x ~ bernoulli(0.5); next x ~ x; reward a == x }""")
        self.posi("-e", 'save(myopic(load("guess.posi")), "policy.json")')
        saved = self.folder / "policy.json"
        saved.write_text(saved.read_text().replace('"myopic"', '"random"'))
        self.assertAlmostEqual(self.piped(["guess.posi", "--episodes", 400], saved)["value"], 0.5, delta=0.1)

    def test_a_learner_gets_every_reward(self):
        for model, length in [(STILL, ["--episodes", 50]), (["rocks"], ["--episodes", 50]),
                              (["energy"], ["--steps", 100])]:
            state = f"{model[0]}.json"
            summary = self.piped([*model, *length], *model, "--learner", "ucb", "--state", state)
            first = self.posi("play", *model, "--learner", "ucb", "--state", state, input="").stdout
            self.assertEqual(json.loads(first)["learned"], summary["steps"])

    def test_a_mismatch_ends_both(self):
        self.solved("tiger")
        for model, words in [(["tiger", "--horizon", 3], "same horizon"),
                             (["tiger", "--horizon", 9], "same horizon"),
                             (["rocks"], "a cannot be listen"), (["channels"], "`query` before")]:
            self.assertIn(words, self.piped(model, "policy.json", statuses=(2, 0)))


class Lines(Case):
    def replies(self, model, *lines, **options):
        text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        self.done = self.posi("env", *model, input=text, **options)
        return [json.loads(line) for line in self.done.stdout.splitlines()]

    def test_an_agent_that_names_no_needs_is_shown_everything(self):
        self.write("bank.posi", BANK)
        self.assertEqual(
            self.replies(["bank.posi", "-o", "summary.json"], {}, {"act": {"pay": [1, 0]}},
                         {"act": {"pay[1]": 0, "pay[2]": 0}}, {}),
            [{"cash": 1}, {"cash": 0, "thanked": True, "reward": 1, "spent": 1},
             {"thanked": False, "reward": 0, "spent": 0, "episode": "end"}, {"cash": 1}])
        self.assertEqual(json.loads((self.folder / "summary.json").read_text()),
                         {"value": 1, "stderr": None, "episodes": 1, "steps": 2, "objective": "total",
                          "measures": {"spent": 1}})

    def test_a_bad_line_changes_nothing(self):
        slips = [("", "blank"), ("[1]", "one JSON object"), ({"action": 1}, "no field `action`"),
                 ({"query": [3]}, "from 1 to 2"), ({"query": [1, 2]}, "exactly 1"),
                 ({"query": {"a": 1}}, ""), ({"act": {"c": 1}}, "`query` before"),
                 ({"step": 2}, "at step 1 of episode 1"), ({"need": "c"}, "list of names")]
        later = [({"query": [1]}, "has had its query"), ({"act": 2}, "must be an object"),
                 ({"act": {}}, "c is missing"), ({"act": {"c": 1}}, "one of the queried"),
                 ({"act": {"c": 7}}, "cannot be 7"), ({"act": {"ch[1]": "idle"}}, "not the model's pick")]
        replies = self.replies(STILL, *(line for line, _ in slips), {"query": 2},
                               *(line for line, _ in later), {"act": {"c": 2}})
        self.assertEqual([replies.pop(len(slips)), replies.pop()], [{"ch[2]": "busy"}, {"reward": 0}])
        for reply, (_, words) in zip(replies, slips + later, strict=True):
            self.assertIn(words, reply["error"])
        self.assertIn("left out, since it stopped at step 2", self.done.stderr)

    def test_an_illegal_act_names_its_allow(self):
        self.write("bank.posi", BANK)
        reply, = self.replies(["bank.posi"], {"act": {"pay": [1, 1]}})
        self.assertIn("allow at bank.posi:6", reply["error"])

    def test_the_seed_settles_it(self):
        def heard(seed):
            return self.replies(["tiger", "--seed", seed], *[{"act": {"a": "listen"}}] * 40)
        self.assertEqual(heard(2), heard(2))
        self.assertNotEqual(heard(2), heard(3))

    def test_ctrl_c_leaves_the_summary(self):
        with subprocess.Popen([POSI, "env", "tiger", "--horizon", "1"], env=ENV, text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as env:
            print('{"act": {"a": "listen"}}', file=env.stdin, flush=True)
            env.stdout.readline()
            env.send_signal(signal.SIGINT)
            self.assertRegex(env.stderr.read(), r"value\W+-1")
        self.assertEqual(env.returncode, 130)
