"""Unbroken runs from the command, and learners in a world of the caller's."""
import json
import random
import signal
import subprocess
import time

import support

RADIO = """
model Radio(H = inf, sensed = 1) {
  horizon H
  state idle[1..3] : bool
  query sensed of idle
  pick c
  for i in 1..3 {
    start idle[i] ~ bernoulli(0.5)
    next idle[i] ~ bernoulli(if idle[i] then 0.6 else 0.4)
  }
  reward idle[c]
}
"""
STUDY = """
import "endless"
let own = learner(plan = fn(memory, k) = policy(query = draw(uniform(1..2))), every = 50)
let results = learn(Spectrum(), [psrl(), thompson(), q_learning(), own], steps = 400, runs = 2)
print(results)
print(json(curves(results)))
save(results[1..3], "results.json")
print(summary(load("results.json")) == summary(results[1..3]))
"""
# The world differs from the model: the channels have no memory, and the last is the best.
IDLE = [0.1, 0.2, 0.9]


class Unbroken(support.Case):
    def test_threads_and_checkpoints_change_nothing(self):
        self.write("study.posi", STUDY)
        one = self.posi("study.posi", "--threads", 1).stdout
        self.assertIn("Spectrum: 400 steps, 2 runs", one)
        self.assertTrue(one.endswith("true\n"))
        for _ in range(2):
            self.assertEqual(self.posi("study.posi", "--threads", 2, "--checkpoint", "store").stdout, one)
        self.assertEqual(json.loads((self.folder / "results.json").read_text())["version"], 4)

    def test_the_tables_of_a_baseline_are_saved(self):
        pairs = self.answer(RADIO + """
            fn values(r) {
              save(r.policy, "policy.json")
              return [evaluate(Radio, p).value for p in [r.policy, load("policy.json")]]
            }
            let results = learn(Radio, [ucb(), q_learning()], steps = 5000, optimum = 1)
            """, "[values(r) for r in results]")
        self.assertEqual([own for own, _ in pairs], [loaded for _, loaded in pairs])
        self.assertGreater(pairs[1][1], pairs[0][1])

    def test_what_changes_a_run_changes_its_key(self):
        self.write("radio.posi", RADIO)
        for name, last in ("a", "true"), ("b", "false"):
            self.write(f"{name}.csv", "idle[1],idle[2],idle[3]\n" + f"true,false,{last}\n" * 30)
        for options in ["--steps 30", "--steps 30 --optimum 0.9", "--trace a.csv", "--trace b.csv"]:
            command = ["learn", "radio.posi", "--learner", "ucb", *options.split()]
            self.assertEqual(self.posi(*command, "--checkpoint", "store").stdout, self.posi(*command).stdout)

    @support.needs("gnuplot")
    def test_plots_count_steps(self):
        self.posi("learn", self.write("radio.posi", RADIO), "--learner", "ucb", "--steps", 50,
                  "--optimum", 1, "--plot", "r.svg")
        figure = (self.folder / "r.svg").read_text()
        self.assertIn(">step<", figure)
        self.assertIn("regret against the given value", figure)

    def test_each_mistake_has_its_message(self):
        for call, *words in [
                ("learn(Radio, ucb(), episodes = 5)", "has no episodes", "steps = "),
                ("learn(Radio, ucb())", "needs `steps`"),
                ("learn(Radio(H = 2), ucb(), steps = 5)", "has episodes"),
                ("learn(Radio(H = 2), learner(plan = fn(m, k) = random(), every = 2), 5)", "has episodes"),
                ("learn(Radio, ucb(), steps = 5, exact = true)", "`exact` cannot be true"),
                ("learn(Radio, oipol(), steps = 5)", "oipol needs a finite horizon"),
                ("learn(Radio, mops(tables(Radio)), steps = 5)", "mops needs a finite horizon"),
                ("learn([Radio, Radio], ucb(), steps = 5, optimum = 1)", "one value for each model"),
                ("learn(Radio, ucb(), steps = 2, trace = [{idle = [true, true, true]}])", "only 1 steps"),
                ("learn(Radio, ucb(), trace = [{idle = [true, none, true]}])", "idle[2]"),
                ('tables(Radio, known = ["idel"])', 'did you mean "idle"'),
                ('tables(Radio, known = ["idle"])', "leaves nothing")]:
            with self.subTest(call):
                self.fails(RADIO + call, *words)

    def test_a_poor_model_is_owned_up_to(self):
        code = 'import "endless"\nlearn(Spectrum([0.99, 0.9], [0.01, 0.8]), psrl(%s), steps = 900)'
        self.assertIn("far worse than a fresh fit", self.run_script(code % "growth = 1000").stderr)
        self.assertEqual(self.run_script(code % "").stderr, "")

    def test_equal_placeholders_are_pointed_out(self):
        code = "learn(Radio, psrl(), trace = [{idle = [true, true, true]}])"
        self.assertIn("depends on nothing", self.run_script(RADIO.replace("0.6", "0.4") + code).stderr)
        self.assertEqual(self.run_script(RADIO + code).stderr, "")
        for rules, words in [("feedback won : bool ~ bernoulli([0.5, 0.5][a]); reward won", "depends on a"),
                             ("reward bernoulli([0.1, 0.5][a])", "is told to the learner")]:
            self.write("bandit.posi", f"model Bandit {{ horizon inf; action a : 1..2; {rules} }}")
            self.assertIn(words, self.posi("play", "bandit.posi", "--learner", "psrl", input="").stderr)

    def test_a_learner_that_is_busy_is_cut_short(self):
        result = self.answer(RADIO + """
            fn slow(memory, k) { while k > 20 {}
                                 return policy(query = 1) }
            let r = learn(Radio, learner(plan = slow), steps = 1000, seconds = 0.1, optimum = 1)
            """, "[r.steps, r.stopped, r.gap, evaluate(Radio, r.policy).value]")
        self.assertEqual(result, [20, "seconds", None, 0.5])

    def test_a_wrong_known_rule_is_owned_up_to(self):
        done = self.run_script("""
            model Ack(flip) { horizon 2; action a : bool; feedback ack : bool ~ a != flip
                              feedback other : bool ~ bernoulli(0.5); reward other }
            learn(Ack(false), psrl(tables(Ack(true), known = ["ack"])), episodes = 20)""")
        self.assertIn("impossible in all the tables", done.stderr)


class World(support.Case):
    def start(self, learner, *options):
        child = subprocess.Popen(
            [support.POSI, "play", self.write("radio.posi", RADIO), "--learner", learner, *options],
            cwd=self.folder, env=support.ENV, text=True, bufsize=1,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.addCleanup(child.__exit__, None, None, None)
        return child, json.loads(child.stdout.readline())

    def send(self, child, message):
        child.stdin.write(json.dumps(message) + "\n")
        return json.loads(child.stdout.readline())

    def earn(self, child, reply, steps):
        """The mean reward."""
        luck, total = random.Random(steps), 0
        for _ in range(steps):
            idle = [luck.random() < chance for chance in IDLE]
            reply = self.send(child, {f"idle[{i}]": idle[i - 1] for i in reply["query"]})
            self.assertEqual(reply["need"], ["reward"])
            reward = int(idle[reply["act"]["c"] - 1])
            reply = self.send(child, {"reward": reward})
            self.assertNotIn("error", reply)
            total += reward
        return total / steps

    def test_each_learner_goes_on_from_its_state(self):
        listed = "psrl([Radio()])"
        episodic = ["--horizon", "2", "--episodes", "300"]
        for learner, options, least in [
                ("psrl", [], 0.7), ("omle_posi", [], 0.7), ("ucb", [], 0.7), ("thompson", [], 0.7),
                ("q_learning(window = 0)", [], 0.7), ("explore_commit", ["--steps", "2000"], 0.7),
                (listed, [], 0), ("psrl", episodic, 0.7), ("oiposl(eta1 = 0.1)", episodic, 0.7),
                ("oipol", [*episodic, "--set", "sensed=2"], 0.5), ("omle", episodic, 0.4)]:
            with self.subTest(learner=learner, options=options):
                child, reply = self.start(learner, *options, "--state", "state.json")
                self.earn(child, reply, 400)
                child.stdin.close()
                self.assertEqual(child.wait(), 0)
                child, reply = self.start(learner, *options, "--state", "state.json")
                self.assertEqual(reply["learned"], 400)
                self.assertGreater(self.earn(child, reply, 30), least)
                child.stdin.close()
                child.wait()
                (self.folder / "state.json").unlink()

    def test_a_signal_loses_nothing_and_a_crash_little(self):
        state = self.folder / "state.json"
        child, reply = self.start("ucb", "--state", state)
        self.earn(child, reply, 20)
        child.send_signal(signal.SIGTERM)
        self.assertEqual(child.wait(), 143)
        self.assertEqual(json.loads(state.read_text())["steps"], 20)
        child, reply = self.start("ucb", "--state", state)
        self.earn(child, reply, 5)
        for _ in range(600):  # it saves while it waits
            if json.loads(state.read_text())["steps"] == 25:
                break
            time.sleep(0.05)
        child.kill()
        self.assertEqual(self.start("ucb", "--state", state)[1]["learned"], 25)

    def test_a_state_that_does_not_fit_is_refused_and_left(self):
        self.write("radio.posi", RADIO)
        command = ["play", "radio.posi", "--state", "state.json", "--learner"]
        self.posi(*command, "psrl", input='{"idle": [true, null, null]}\n{"idle": [null, true, null]}\n'
                  '{"idle": [null, null, true]}\n{"reward": 1}\n')
        good = json.loads((self.folder / "state.json").read_text())
        self.assertEqual((good["format"], good["version"], good["steps"]), ("posi-learner", 1, 1))
        cells = [{"cells": [9] * len(good["state"]["recent"][0]["cells"]), "rewards": [1]}]
        for saved, options, words in [
                (good, ["ucb"], "learned by psrl"), (good, ["psrl", "--horizon", 3], "another horizon"),
                (good, ['psrl(tables(m, known = ["idle[1]"]))'], "another class"),
                ({**good, "version": 2}, ["psrl"], "install a newer one"),
                ({**good, "state": {**good["state"], "point": [2]}}, ["psrl"], "`point`"),
                ({**good, "state": {**good["state"], "recent": cells}}, ["psrl"], "`cells`"),
                ([], ["psrl"], "not a saved learner"),
                (good, ["learner(plan = fn(m, k) = random())"], "cannot be saved")]:
            with self.subTest(words):
                path = self.write("state.json", json.dumps(saved))
                self.assertIn(words, self.posi(*command, *options, status=2, input="").stderr)
                self.assertEqual(json.loads(path.read_text()), saved)

    def test_a_stray_reward_does_no_lasting_harm(self):
        child, reply = self.start("ucb")
        self.send(child, {"idle[1]": False})
        reply = self.send(child, {"reward": -999})
        self.assertIn("outside the model's range", reply["warning"])
        self.assertGreater(self.earn(child, reply, 200), 0.7)

    def test_the_step_that_ends_an_episode_is_learned(self):
        lines = ['{"episode": "end"}', '{"heard": true, "reward": "high"}',
                 '{"episode": "end", "heard": true, "reward": 1}']
        done = self.posi("play", support.TOP / "tests/conformance/endless.posi", "--model", "Guess",
                         "--learner", "thompson", input="\n".join(lines))
        replies = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertIn("heard is missing", replies[1]["error"])
        self.assertIn("must be a number", replies[2]["error"])
        self.assertEqual((replies[3]["episode"], replies[3]["learned"]), (2, 1))

    def test_it_recovers_from_what_its_class_calls_impossible(self):
        child = subprocess.Popen(
            [support.POSI, "play", support.TOP / "tests/conformance/endless.posi", "--model", "Rotor",
             "--set", "n=4", "--set", "p=1", "--learner", "psrl([m])"], text=True, bufsize=1,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.addCleanup(child.__exit__, None, None, None)
        reply, acks, warnings = json.loads(child.stdout.readline()), [], 0
        for step in range(60):
            acks.append(reply["act"]["tune"] == step % 4 and step != 20)
            reply = self.send(child, {"ack": acks[-1], "reward": 2 * acks[-1] - 1})
            warnings += "warning" in reply
        self.assertTrue(warnings > 0 and all(acks[40:]))
