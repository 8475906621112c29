"""Saved policies, and `posi play`."""
import copy
import json
import random
import statistics
import subprocess

import support

# The sign tells which box holds the prize; the game ends once the prize is taken.
BOXES = """
model Boxes {
  horizon 2
  discount 0.9
  visible sign : 1..2
  state box[1..2] : {empty, prize}
  start sign ~ uniform(1..2)
  next sign ~ sign
  for i in 1..2 {
    start box[i] ~ if sign == i then uniform([empty, prize]) else empty
    next box[i] ~ box[i]
  }
  query 1 of box
  pick c
  action take : bool
  feedback won : bool ~ take and box[c] == prize
  reward 2 * won - take
  until won
}
save(solve(Boxes).policy, "policy.json")
"""
KINDS = """
import "channels"
import "tiger"
let m = Channels(stay = [0.9, 0.6], recover = [0.1, 0.5], sensed = 1, H = 3)
let all = [[m, solve(m).policy], [m, myopic(m)], [m, whittle(m)], [m, best_fixed(m)], [m, random()],
           [with(Tiger, horizon = 4), solve(Tiger, gap = 0.1).policy]]
for i in 1..len(all) {
  let path = format("{}.json", i)
  save(all[i][2], path)
  assert abs(evaluate(all[i][1], load(path)).value - evaluate(all[i][1], all[i][2]).value) < 1e-12
}
print(json(solve(m).value))
"""


def places(value, path=()):
    """The path to each part of a JSON value, but only to the first two items of a list."""
    parts = value.items() if isinstance(value, dict) else \
        enumerate(value[:2]) if isinstance(value, list) else []
    for key, part in parts:
        yield (*path, key)
        yield from places(part, (*path, key))


class Play(support.Case):
    def play(self, *lines):
        self.posi("-e", BOXES)
        text = "".join((line if isinstance(line, str) else json.dumps(line)) + "\n"
                       for line in lines)
        done = self.posi("play", "policy.json", input=text)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def test_an_episode_and_its_end(self):
        self.assertEqual(
            self.play({"sign": 2}, {"box[2]": "prize"}, {"episode": "end"}),
            [{"episode": 1, "step": 1, "need": ["sign"]},
             {"episode": 1, "step": 1, "query": [2], "need": ["box[2]"]},
             {"episode": 1, "step": 1, "query": [2], "act": {"c": 2, "take": True},
              "need": ["won", "sign"]},
             {"episode": 2, "step": 1, "need": ["sign"]}])

    def test_an_array_may_be_sent_whole(self):
        *_, early, missing, whole = self.play({"sign": 2}, {"box": ["empty", "prize"]},
                                              {"box": [None, None]}, {"box": [None, "prize"]})
        self.assertIn("box[1] is not needed", early["error"])
        self.assertIn("box[2] is missing", missing["error"])
        self.assertEqual(whole, self.play({"sign": 2}, {"box[2]": "prize"})[-1])

    def test_a_bad_line_changes_nothing(self):
        faults = [("{", "JSON object"), ("[1]", "JSON object"), ("{}", "sign is missing"),
                  ({"sign": 3}, "its values are {1, 2}"), ({"sing": 1}, "did you mean sign"),
                  ({"sign": 1, "won": True}, "won is not needed"), ({}, "missing"),
                  ({"sign": {}}, "not a value"), ({"episode": 2}, '"end"'),
                  ("", "blank"), (" \t\r", "blank")]
        first, *replies, last = self.play(*(line for line, _ in faults), {"sign": 1})
        for reply, (_, words) in zip(replies, faults, strict=True):
            self.assertIn(words, reply.pop("error"))
            self.assertEqual(reply, first)
        self.assertEqual(last["query"], [1])

    def test_it_carries_on_after_an_impossible_observation(self):
        replies = self.play({"sign": 1}, {"box[1]": "empty"}, {"won": False, "sign": 2})
        self.assertEqual(["warning" in reply for reply in replies], [False, False, False, True])
        self.assertEqual(replies[-1]["step"], 2)

    def test_a_faint_belief_comes_back(self):
        """The likelier value changes once the second run of readings outnumbers the first."""
        self.posi("-e", """model Fixed {
              discount 0.9; state x : bool; start x ~ bernoulli(0.6); next x ~ x; action a : bool
              feedback o : bool ~ bernoulli(if x then 0.9 else 0.1); reward a == x }
            save(myopic(Fixed), "policy.json")""")
        done = self.posi("play", "policy.json", input='{"o": true}\n' * 400 + '{"o": false}\n' * 999)
        replies = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertEqual([reply["act"]["a"] for reply in replies], [True] * 801 + [False] * 599)
        self.assertNotIn("warning", done.stdout)

    def test_a_driven_policy_earns_its_value(self):
        value = json.loads(self.posi("-e", KINDS).stdout)
        dice, stay, recover, returns = random.Random(1), [0.9, 0.6], [0.1, 0.5], []
        with subprocess.Popen([support.POSI, "play", "1.json"], cwd=self.folder, text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
            def send(seen):
                print(json.dumps(seen), file=agent.stdin, flush=True)
                return json.loads(agent.stdout.readline())

            reply = json.loads(agent.stdout.readline())
            for _ in range(1500):
                idle = [dice.random() < r / (1 - s + r) for s, r in zip(stay, recover)]
                returns.append(0)
                for _ in range(3):
                    i, = reply["query"]
                    reply = send({f"ch[{i}]": "idle" if idle[i - 1] else "busy"})
                    returns[-1] += idle[reply["act"]["c"] - 1]
                    reply = send({})
                    idle = [dice.random() < (s if x else r) for x, s, r in zip(idle, stay, recover)]
        self.assertAlmostEqual(statistics.fmean(returns), value,
                               delta=4 * statistics.stdev(returns) / len(returns) ** 0.5)


class Recovery(support.Case):
    """One observation is corrupted, in a world that otherwise follows the model."""

    def drive(self, model, policy, world, steps):
        """The policy's value, the rewards, and each warning with its step."""
        value = self.answer(f"""import "endless"
            let m = {model}; let p = {policy}; save(p, "p.json")
            """, "evaluate(m, p, episodes = 4, steps = 2000).value")
        warnings = []
        with subprocess.Popen([support.POSI, "play", "p.json"], cwd=self.folder, text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
            def send(seen):
                print(json.dumps(seen), file=agent.stdin, flush=True)
                reply = json.loads(agent.stdout.readline())
                if "warning" in reply:
                    warnings.append((reply["step"], reply["warning"]))
                return reply
            rewards = world(json.loads(agent.stdout.readline()), send, steps)
        return value, rewards, warnings

    def test_lost_acknowledgements(self):
        def rotor(reply, send, steps):
            rewards = []
            for step in range(steps):
                ack = reply["act"]["tune"] == (step + 3 * (step >= 300)) % 5
                rewards.append(ack)
                reply = send({"ack": ack and step not in (20, 150)})
            return rewards

        for policy in "solve(m).policy", "myopic(m)", "qmdp(m)":
            with self.subTest(policy):
                _, rewards, warnings = self.drive("Rotor(5, 1)", policy, rotor, 320)
                self.assertEqual(warnings[0][0], 22)
                self.assertIn("the policy recovers a belief", warnings[0][1])
                self.assertLessEqual({22, 152, 302}, {step for step, _ in warnings})
                # Two searches at most: the first rules out the channel that is right.
                self.assertTrue(all(rewards[31:151] + rewards[161:300] + rewards[310:]))

    def test_a_false_reading(self):
        """The first channel is never busy twice running, and is once reported so."""
        stay, recover = [0.5, 0.9, 0.9], [1, 0.1, 0.1]

        def channels(reply, send, steps):
            dice, idle, rewards, lied, was_busy = random.Random(1), [False] * 3, [], False, False
            for _ in range(steps):
                i, = reply["query"]
                lie = was_busy and i == 1 and not lied
                lied, was_busy = lied or lie, i == 1 and not idle[0]
                if lied:
                    rewards.append(idle[i - 1])
                send({f"idle[{i}]": idle[i - 1] and not lie})
                reply = send({})
                idle = [dice.random() < (s if x else r) for x, s, r in zip(idle, stay, recover)]
            return rewards

        for policy in "solve(m, gap = 0.02).policy", "whittle(m)", "qmdp(m)":
            with self.subTest(policy):
                value, rewards, warnings = self.drive(f"Spectrum({stay}, {recover})", policy,
                                                      channels, 1000)
                # The next true reading may contradict the false one.
                self.assertLessEqual(warnings[-1][0], warnings[0][0] + 1)
                self.assertIn("recovers a belief", warnings[0][1])
                self.assertAlmostEqual(statistics.fmean(rewards), value, delta=0.05)


class Files(support.Case):
    def test_files_that_are_not_policies(self):
        self.posi("-e", KINDS)
        good = json.loads((self.folder / "1.json").read_text())
        self.assertEqual((good["format"], good["version"]), ("posi-policy", 1))
        for text, words in [("", "not a saved policy"), ("[]", "not a saved policy"),
                            (json.dumps(good)[:-30], "bad.json:1:"),
                            (json.dumps({**good, "version": 99}), "install a newer"),
                            (json.dumps({**good, "version": None}), "no version"),
                            (json.dumps({**good, "policy": {}}), "no kind"),
                            (json.dumps({**good, "policy": {"kind": "new"}}), "kind 'new'")]:
            self.write("bad.json", text)
            self.assertIn(words, self.posi("play", "bad.json", status=2).stderr)
        self.assertIn("any one model", self.posi("play", "5.json", status=2, input="").stderr)
        self.fails('save(policy(query = fn(view) = 1), "p.json")', "cannot be saved")

    def test_a_sub_state_without_a_rule(self):
        self.posi("-e", 'import "channels"\nlet p = repeat(0.5, 16)\n'
                  'save(myopic(Channels(p, p, 1)), "good.json")')
        damaged = json.loads((self.folder / "good.json").read_text())
        del damaged["policy"]["model"]["rules"][0]
        self.write("bad.json", json.dumps(damaged))
        self.assertIn("has no rule", self.posi("play", "bad.json", status=2).stderr)

    def test_damage_anywhere_is_refused_or_harmless(self):
        self.posi("-e", KINDS)
        dice, refused = random.Random(1), 0
        for name in ("1.json", "6.json"):
            good = json.loads((self.folder / name).read_text())
            for *path, key in dice.sample(list(places(good)), 15 if support.SANITIZED else 50):
                part = damaged = copy.deepcopy(good)
                for step in path:
                    part = part[step]
                part[key] = dice.choice([None, -1, 7, 2 ** 31, 0.5, "x", [], [0], {}])
                self.write("bad.json", json.dumps(damaged))
                done = self.posi("play", "bad.json", status=None, input='{"ch[1]": "idle"}\n{}\n')
                self.assertIn(done.returncode, (0, 2, 3), f"{path} {key}\n{done.stderr}")
                refused += done.returncode != 0
        self.assertGreater(refused, 15)
