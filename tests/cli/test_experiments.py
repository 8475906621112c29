"""Threads, ranks and checkpoints change no byte of a result."""
import hashlib
import json
import os
import resource
import signal
import subprocess
import time
import unittest

from support import ENV, POSI, SANITIZED, TOP, Case, has

SWEEP = """
import "channels"
param stay = 0.9
param episodes = 400
param runs = 3
let noisy = learner(name = "noisy", plan = fn(memory, k) {
  let i = draw(uniform(1..2))
  return policy(query = fn(view) = [i, 3], act = fn(view) = {c = i})
})
let models = [Channels(stay = [stay, 0.7, 0.6], recover = [0.3, 0.2, 0.1], H = H) for H in [2, 3]]
let learners = [oipol(), pdol(), explore_commit(), myopic(), noisy]
let results = learn(models, learners, episodes = episodes, runs = runs, exact = false)
print(results)
print(json(curves(results)))
print(json([evaluate(models[2], r.policy).value for r in results[6..10]]))
save(results, "results.json")
print(load("results.json"))
let endless = with(models[1], horizon = inf)
print(learn(endless, [thompson(), noisy], steps = 200, runs = runs, optimum = 1))
"""
LONG = """
import "harvest"
print(json(learn(Harvest(d = 3, seen = 1), oiposl(), episodes = %d, runs = 12)))
""" % (10_000 if SANITIZED else 60_000)
SMALL = """
import "channels"
param stay = 0.9
param bonus = 0.1
param episodes = 50
param runs = 2
print(json(learn(Channels(stay = [stay, 0.7], recover = [0.3, 0.2], H = 2), oipol(bonus = bonus),
                 episodes = episodes, runs = runs)))
"""
TIGHT = TOP / "tests/faults/memory_threads.posi"
# Its optimum is exact with 16M of memory, and only bounded with 2M.
HUNGRY = """
import "channels"
let r = learn(Channels(stay = [0.9, 0.8, 0.7, 0.6], H = 12), random(), episodes = 10)
print(json([r.optimum, r.regret]))
"""


def entries(folder):
    """Each entry with its inode, which changes if the entry is written again."""
    return {path: path.stat().st_ino for path in folder.glob("*.checkpoint")}


class Threads(Case):
    def test_any_number_of_threads_gives_the_same_bytes(self):
        self.write("sweep.posi", SWEEP)
        one = self.posi("sweep.posi", "--threads", 1)
        saved = (self.folder / "results.json").read_bytes()
        two = self.posi("sweep.posi", "--threads", 2)
        self.assertEqual((two.stdout, two.stderr), (one.stdout, one.stderr))
        self.assertEqual((self.folder / "results.json").read_bytes(), saved)
        self.assertIn("noisy is saved without its policy", one.stderr)

    def test_threads_do_not_compete_for_memory(self):
        self.write("list.posi", """import "channels"
            let models = [Channels(stay = [0.9, 0.8, 0.7, s], H = 12) for s in [0.5, 0.6, 0.65]]
            print(json(learn(models, [psrl(models), random()], episodes = 5, runs = 2)))""")
        for script, memory in (TIGHT, "16M"), ("list.posi", "3M"):
            one, several = (self.posi(script, "--memory", memory, "--threads", n) for n in (1, 3))
            self.assertEqual((several.stdout, several.stderr), (one.stdout, one.stderr))

    @unittest.skipIf(SANITIZED, "a sanitizer cannot run under ulimit")
    def test_threads_that_cannot_start_are_a_limit(self):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

        command = [self.write("small.posi", SMALL), "--set", "runs=500", "--threads"]
        self.assertIn("--threads", self.posi(*command, 500, preexec_fn=cap, status=3).stderr)
        self.posi(*command, 2, preexec_fn=cap)

    def test_progress_is_shown_only_on_a_terminal(self):
        self.write("long.posi", LONG.replace("runs = 12", "runs = 100_000"))
        screen, terminal = os.openpty()
        with subprocess.Popen([POSI, "long.posi"], cwd=self.folder, env={**ENV, "TERM": "xterm"},
                              stderr=terminal) as child:
            os.close(terminal)
            shown = b""
            while b"learning" not in shown or b"left" not in shown:
                shown += os.read(screen, 200)
            child.send_signal(signal.SIGINT)
        os.close(screen)
        self.assertEqual(child.returncode, 130)
        self.assertNotIn("learning [", self.posi(self.write("long.posi", LONG)).stderr)


class Checkpoints(Case):
    def setUp(self):
        super().setUp()
        self.store = self.folder / "deep" / "store"
        self.write("small.posi", SMALL)

    def small(self, *arguments, **options):
        return self.posi("small.posi", "--checkpoint", self.store, *arguments, **options)

    def test_a_stopped_run_resumes(self):
        self.write("long.posi", LONG)
        whole = self.posi("long.posi").stdout
        for stop in signal.SIGKILL, signal.SIGINT, signal.SIGTERM:
            store = self.folder / stop.name
            command = ["long.posi", "--threads", "1", "--checkpoint", store]
            with subprocess.Popen([POSI, *command], cwd=self.folder, env=ENV,
                                  stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
                while len(entries(store)) < 3 and child.poll() is None:
                    time.sleep(0.005)
                child.send_signal(stop)
            before = entries(store)
            self.assertIn(len(before), range(3, 13))
            self.assertEqual(self.posi(*command).stdout, whole)
            self.assertEqual(len(entries(store)), 13)
            self.assertLessEqual(before.items(), entries(store).items())

    def test_stored_runs_give_the_same_bytes_and_policies(self):
        self.write("sweep.posi", SWEEP)
        plain = self.posi("sweep.posi")
        saved = (self.folder / "results.json").read_bytes()
        for _ in range(2):
            before = entries(self.store)
            done = self.posi("sweep.posi", "--checkpoint", self.store)
            self.assertEqual((done.stdout, done.stderr), (plain.stdout, plain.stderr))
            self.assertEqual((self.folder / "results.json").read_bytes(), saved)
        self.assertEqual(entries(self.store), before)
        self.assertEqual(len(before), 3 + (2 * 5 + 2) * 3)

    def test_whatever_can_change_a_result_changes_the_key(self):
        self.small()
        for change, added in [(["--set", "stay=0.9000001"], 3), (["--seed", 2], 3),
                              (["--set", "bonus=0.2"], 2), (["--set", "episodes=51"], 2),
                              (["--set", "runs=3"], 1), (["--threads", 1], 0)]:
            count = len(entries(self.store))
            self.assertEqual(self.small(*change).stdout, self.posi("small.posi", *change).stdout)
            self.assertEqual(len(entries(self.store)) - count, added, change)

    def test_a_changed_function_of_a_learner_changes_the_key(self):
        code = """import "channels"
            let fixed = %s
            let own = learner(plan = fn(memory, k) = fixed)
            print(learn(Channels(H = 2), own, episodes = 3).regret)"""
        regrets = [self.posi("-e", code % policy, "--checkpoint", self.store).stdout
                   for policy in ("random()", "myopic(Channels(H = 2))")]
        self.assertNotEqual(*regrets)

    def test_so_does_the_memory_of_its_policy(self):
        code = """import "endless"
            let fixed = policy(query = fn(view) = view.memory, init = %d, update = fn(m, row) = %d)
            let own = learner(plan = fn(memory, k) = fixed)
            print(learn(with(Spectrum([0.9, 0.3]), horizon = 3), own, episodes = 2).regret)"""
        counts = []
        for parts in (1, 1), (1, 1), (2, 1), (1, 2):
            self.posi("-e", code % parts, "--checkpoint", self.store)
            counts.append(len(entries(self.store)))
        self.assertEqual([count - counts[0] for count in counts], [0, 0, 1, 2])

    def test_a_damaged_entry_is_done_again(self):
        sound = self.small().stdout
        texts = {path: path.read_bytes() for path in entries(self.store)}
        path, other = sorted(texts, key=lambda p: len(texts[p]))[-2:]
        text = texts[path]
        for damage in (b"", text[:len(text) // 2], text.replace(b"[", b"[1", 1), texts[other],
                       text.replace(b"checkpoint 2", b"checkpoint 3"), bytes(len(text))):
            path.write_bytes(damage)
            done = self.small()
            self.assertEqual(done.stdout, sound)
            self.assertIn(f"{path.name} is damaged", done.stderr)
            self.assertEqual(path.read_bytes(), text)
        self.assertEqual(self.small().stderr, "")

    def test_what_lacked_memory_is_done_again_with_more(self):
        def run(memory):
            return self.posi("-e", HUNGRY, "--checkpoint", self.store, "--memory", memory).stdout

        poor = run("2M")
        before = entries(self.store)
        self.assertEqual((run("2M"), entries(self.store)), (poor, before))
        best = self.posi("-e", HUNGRY).stdout
        self.assertEqual([json.loads(text)[0]["exact"] for text in (poor, best)], [False, True])
        self.assertEqual(run("1G"), best)

    def make_version_1(self):
        for path in entries(self.store):
            result = json.loads(path.read_text().partition("\n")[2])
            result.pop("refused", None)
            text = json.dumps(result)
            digest = hashlib.sha256((path.stem + text).encode()).hexdigest()
            path.write_text(f"posi-checkpoint 1 {digest}\n{text}")
        return entries(self.store)

    def test_version_1_is_used_except_for_an_inexact_optimum(self):
        fresh = self.small().stdout
        before = self.make_version_1()
        done = self.small()
        self.assertEqual((done.stdout, done.stderr, entries(self.store)), (fresh, "", before))
        self.posi("-e", HUNGRY, "--checkpoint", self.store, "--memory", "2M")
        self.make_version_1()
        self.assertEqual(self.posi("-e", HUNGRY, "--checkpoint", self.store).stdout,
                         self.posi("-e", HUNGRY).stdout)

    def test_runs_that_may_have_been_wrong_have_other_keys(self):
        """Against the names under which the first release stored each of these runs."""
        for reward, members, name, same in [
                ("reward a == 1", "[Coin]", "42c331b2dcf1", True),
                ("reward a == 1", "", "00b43a9ecdbf", False),
                ("reward 1e-10 * (a == 1)", "[Coin]", "75578b7703d7", False),
                ("noise z : bool ~ bernoulli(a / 4); reward z", "[Coin]", "55ced29b2d2f", False)]:
            store = self.folder / name
            self.posi("-e", f"model Coin {{ horizon 1; action a : 1..2; {reward} }}\n"
                      f"let r = learn(Coin, psrl({members}), 9)", "--checkpoint", store)
            self.assertEqual(any(path.name.startswith(name) for path in entries(store)), same)

    def test_a_full_disk_loses_no_result(self):
        def fill_disk():
            # Room for the optimal value's entry, but not for a run's entry.
            resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))

        done = self.small(preexec_fn=fill_disk)
        self.assertEqual(done.stderr.count("cannot store checkpoints"), 1)
        self.assertEqual(len(list(self.store.iterdir())), 1)
        again = self.small()
        self.assertEqual((again.stdout, again.stderr), (done.stdout, ""))
        self.assertEqual(len(entries(self.store)), 3)

    def test_a_folder_that_cannot_be_made(self):
        self.write("deep", "a file")
        self.assertIn("cannot keep checkpoints in", self.small(status=2).stderr)


@unittest.skipUnless(has("mpi") and has("mpirun"), "needs mpi")
class Ranks(Case):
    def mpirun(self, *programs, status=0):
        """Start one rank for each list of arguments, on this machine's shared memory."""
        command = ["mpirun"]
        for arguments in programs:
            command += ["-n", "1", POSI, *map(str, arguments), ":"]
        env = {**ENV, "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
               "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_pml": "ob1",
               "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
               "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo",
               "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
               "ASAN_OPTIONS": "detect_leaks=0"}
        done = subprocess.run(command[:-1], cwd=self.folder, env=env, capture_output=True,
                              text=True, timeout=300, stdin=subprocess.DEVNULL)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def test_two_ranks_give_the_same_bytes(self):
        self.write("sweep.posi", SWEEP)
        alone = self.posi("sweep.posi")
        saved = (self.folder / "results.json").read_bytes()
        for first, second in ([], []), (["--checkpoint", "a"], ["--checkpoint", "b"]):
            (self.folder / "results.json").unlink()
            done = self.mpirun(["sweep.posi", *first], ["sweep.posi", *second])
            self.assertEqual(done.stdout, alone.stdout)
            self.assertEqual(done.stderr.count("saved without its policy"), 1)
            self.assertEqual((self.folder / "results.json").read_bytes(), saved)
        self.assertEqual([len(entries(self.folder / name)) for name in "ab"], [20, 19])

    def test_evaluate_shares_its_episodes(self):
        self.write("share.posi", """import "network"
let m = Network(n = 6, H = 2)
fn dark(view) { print("played"); return {reboot = 1} }
print(json([evaluate(m, policy(act = dark), episodes = 6000),
            evaluate(with(m, horizon = inf), random(), episodes = 60)]))
""")
        alone = self.posi("share.posi").stdout.splitlines()
        shared = self.mpirun(["share.posi"], ["share.posi"]).stdout.splitlines()
        self.assertEqual(shared[-1], alone[-1])
        self.assertTrue(len(alone) / 4 < len(shared) < 3 * len(alone) / 4, len(shared))

    def test_an_error_on_a_later_rank_ends_the_job(self):
        self.write("a file", "")
        self.write("small.posi", SMALL)
        done = self.mpirun(["small.posi", "--checkpoint", "store"],
                           ["small.posi", "--checkpoint", "a file"], status=2)
        self.assertEqual(done.stderr.count("error: "), 1)
        self.assertIn("cannot keep checkpoints", done.stderr)
        self.assertIn("rank 1 of 2 failed", done.stderr)

    def test_what_comes_before_the_shared_work_is_shown_once(self):
        self.write("study.posi", 'import "channels"\nfn study() = learn(Channels, random(), 1)')
        done = self.mpirun(*[["-e", 'import "study"\nprint(1)\nprint([1][2])']] * 2, status=2)
        self.assertEqual((done.stdout, done.stderr.count("error: ")), ("1\n", 1))

    def test_ranks_that_part_ways_do_not_hang(self):
        self.write("test.posi", 'import "channels"\nlet r = solve(Channels(H = 12))\n'
                   'if r.exact { learn(Channels(H = 2), random(), 1) }')
        done = self.mpirun(["test.posi"], ["test.posi", "--memory", "1M"], status=2)
        self.assertIn("took different paths", done.stderr)

    def test_different_commands_each_do_their_own_work(self):
        learn = ["learn", "channels", "--learner", "random", "--episodes", 5, "--runs", 2]
        for command in ["solve", "channels"], learn:
            commands = [[*command, "--set", f"H={H}", "-o", f"{H}.json"] for H in (2, 3)]
            alone = [self.posi(*each).stdout for each in commands]
            saved = {path: path.read_bytes() for path in self.folder.glob("*.json")}
            for path in saved:
                path.unlink()
            self.assertCountEqual(self.mpirun(*commands).stdout.splitlines(),
                                  "".join(alone).splitlines())
            self.assertEqual({path: path.read_bytes() for path in saved}, saved)

    def test_a_task_that_learns_alone_is_told_of_no_mpi(self):
        done = self.mpirun([self.write("small.posi", SMALL)],
                           ["-e", "for i in 1..1e8 { }; assert false"], status=1)
        self.assertIn("pass --no-mpi", done.stderr)

    def test_mpi_can_be_turned_off(self):
        # The launcher may interleave what they print, so each saves it.
        self.write("saves.posi", 'param to = ""' + SMALL.replace("print(json(", "save(summary(")
                   .replace("runs)))", "runs)), to)"))
        self.mpirun(*[["saves.posi", "--set", f'to="{name}.csv"', "--no-mpi"] for name in "ab"])
        self.posi("saves.posi", "--set", 'to="alone.csv"')
        self.assertEqual({(self.folder / f"{name}.csv").read_text() for name in "ab"},
                         {(self.folder / "alone.csv").read_text()})


class Launchers(Case):
    """The plug-in is hidden, so any attempt to start MPI is an error."""

    def launched(self, *arguments, status=0, **env):
        self.write("small.posi", SMALL)
        return self.posi(*arguments, env={"POSI_PLUGIN_DIR": str(self.folder), **env}, status=status)

    def test_only_shared_work_loads_mpi(self):
        mpirun = {"OMPI_COMM_WORLD_SIZE": "2", "PMIX_RANK": "1"}
        for command in (["--version"], ["learn", "--help"], ["-e", 'print("learn")'],
                        ["solve", "small.posi", "--model", "Channels"], ["small.posi", "--no-mpi"]):
            done, alone = self.launched(*command, **mpirun), self.posi(*command)
            self.assertEqual((done.stdout, done.stderr), (alone.stdout, alone.stderr))
        done = self.launched("small.posi", status=2, **mpirun)
        self.assertRegex(done.stderr, "libopenmpi-dev.*--no-mpi")

    def test_a_launcher_without_mpi_leaves_each_task_alone(self):
        alone = self.launched("small.posi", SLURM_NTASKS="2", PMI_SIZE="1")
        self.assertEqual(alone.stderr, "")
        for name in "SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE":
            done = self.launched("small.posi", **{name: "2"})
            self.assertEqual(done.stdout, alone.stdout)
            self.assertIn("--mpi=pmix", done.stderr)


class Files(Case):
    def test_saved_results_come_back_whole(self):
        self.posi("-e", """import "channels"
            let models = [Channels(H = 3, sensed = q) for q in [3, 2]]
            let sweep = learn(models, [oipol(), pdol(), random()], episodes = 500)
            save(sweep, "sweep.json")
            let loaded = load("sweep.json")
            assert json(loaded) == json(sweep) and summary(loaded) == summary(sweep)
            for r in loaded[4..6] {
              assert abs(r.optimum.lower - evaluate(models[2], r.policy).value - r.gap) < 1e-9
            }
            save(sweep[1], "one.json")
            assert json(load("one.json")) == json(sweep[1])""")

    def test_damaged_results_are_refused(self):
        self.posi("-e", 'import "channels"\n'
                  'save([learn(Channels(H = 2), oipol(), episodes = 9)], "r.json")')
        text = (self.folder / "r.json").read_text()

        def part(result):
            return result["policy"]["parts"][0]

        def member(result):
            return part(result)["policy"]["members"][0]

        for damage, words in [
                (lambda d, r: d.update(version=99), "version 1 to 4"),
                (lambda d, r: d.update(results=[]), "`learner` is missing"),
                (lambda d, r: r.update(parameters=3), "`parameters`"),
                (lambda d, r: r["optimum"].pop("upper"), "the optimum's `upper`"),
                (lambda d, r: r["curve"][4].update(regret="x"), "the curve's `regret`"),
                (lambda d, r: part(r).update(weight=0.5), "sum to 1"),
                (lambda d, r: member(r).update(position=5), "do not fit"),
                (lambda d, r: member(r).update(probability=0.5), "do not fit"),
                (lambda d, r: member(r).update(actions=[0]), "do not fit"),
                (lambda d, r: member(r).update(actions=[0, 0, 0, 1]), "do not fit")]:
            document = json.loads(text)
            damage(document, document["results"][0])
            self.write("bad.json", json.dumps(document))
            self.fails('print(load("bad.json"))', words, "bad.json")


class Mistakes(Case):
    def test_each_has_its_message(self):
        start = 'import "channels"\nimport "tiger"\nimport "sensing"\nlet m = Channels(H = 2)\n'
        plan = "plan = fn(memory, k) = random()"
        for code, words in [
                ("learn([], oipol(), 5)", "`m` of learn() is empty"),
                ("learn([m, 3], oipol(), 5)", "item 2 of `m` must be a model"),
                ("learn(m, 3, 5)", "a learner, such as oipol(), or a policy"),
                ("learn(m, oipol(), 0)", "episodes"),
                ("learn(m, oipol(), 5, runs = 1.5)", "runs"),
                ("learn(with(m, horizon = inf, discount = 0.9), oipol(), 5)", "finite horizon"),
                ("learn([m, with(Tiger, horizon = 2)], oipol(), 5)", "for model 2 of the list"),
                ("learn(Sensing, oipol(), 5)", "only probes them"),
                ("learn(m, oiposl(), 5)", "this model queries 2"),
                ("learn(Channels(sensed = 1), pdol(), 5)", "at least one follower"),
                ("oipol(eta2 = 0)", "above 0"),
                ("oipol(bonus = -1)", "bonus"),
                ('oiposl(redraw = "never")', '"episode" or "step"'),
                ("summary([1])", "what learn() returns"),
                ("learner()", "needs `plan"),
                ("learn(m, learner(plan = fn(memory, k) = 3), 5)", "must return a policy"),
                ("learn(m, learner(plan = fn(memory, k) = myopic()), 5)", "in run 1 of learner"),
                (f"learn(m, learner(init = fn(s) = 1, {plan}, update = fn(m, e) = none), 5)",
                 "must return the new memory"),
                (f"learn(m, learner(init = fn(s) = expected_reward(s, {{c = 1}}), {plan}), 5)",
                 "depends on ch[1]"),
                ("model Coin { horizon 1; action n : 1..2\n"
                 "noise z : bool ~ bernoulli(0.7); reward z }\n"
                 f"learn(Coin, learner(init = fn(s) = expected_reward(s, {{n = 1}}), {plan}), 5)",
                 "the noise z"),
                (f"learn(m, learner(init = fn(s) = expected_reward(s, {{c = 1}}), {plan}), 5, "
                 "known_reward = false)", "known_reward = true")]:
            with self.subTest(code):
                self.fails(start + code, words)

    def test_a_reward_that_reads_too_much_noise(self):
        self.fails("""model Coins {
              horizon 1
              for i in 1..21 { noise z[i] : bool ~ bernoulli(0.5) }
              reward sum([z[i] for i in 1..21]) }
            fit(tables(Coins), [{reward = 3}])""", "21 unseen draws", "`feedback`", status=3)

    def test_too_many_runs_are_refused_at_once(self):
        done = self.posi("-e", 'import "channels"\nlearn(Channels, oipol(), 5, runs = 1e6)',
                         "--memory", "1G", status=3)
        self.assertIn("so many runs", done.stderr)


if __name__ == "__main__":
    unittest.main()
