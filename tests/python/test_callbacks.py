"""Python's functions as policies, learners and families."""
import contextlib
import functools
import gc
import random
import traceback
import weakref

from package import Case, posi
from posi._reads import FIELDS, fields_read

CHANNELS = 'import "channels"; let m = Channels(sensed = 1, H = 4)\n'


def channels(**parameters):
    return posi.model("channels", **{"sensed": 1, "H": 4, **parameters})


def stay_while_idle(view):
    if view.last is None:
        return 1
    return view.last.c if view.last.ch[view.last.c - 1] == "idle" else view.last.c % 4 + 1


class Counter:
    """Holds a policy that is made of its own method."""

    def __init__(self):
        self.calls = 0
        self.policy = posi.policy(query=self.query)

    def query(self, view):
        self.calls += 1
        return 1


class Policies(Case):
    def test_a_pure_one_is_exact_and_any_other_is_simulated(self):
        value = self.answer(CHANNELS, """evaluate(m, policy(query = fn(v) = if v.last == none then 1
            else if v.last.ch[v.last.c] == "idle" then v.last.c else v.last.c % 4 + 1)).value""")
        exact = posi.evaluate(channels(), posi.policy(query=posi.pure(stay_while_idle)))
        self.assertEqual((exact.value, exact.exact), (value, True))
        played = posi.evaluate(channels(), posi.policy(query=stay_while_idle), episodes=2000)
        self.assertAlmostEqual(played.value, value, delta=4 * played.stderr)

    def test_pythons_own_draws_are_not_taken_for_certain(self):
        dice, m = random.Random(1), channels(H=1)
        worth = posi.evaluate(m, posi.policy(query=lambda view: dice.randint(1, 4)))
        self.assertFalse(worth.exact)
        self.assertAlmostEqual(worth.value, posi.evaluate(m, posi.random).value, delta=4 * worth.stderr)
        even = posi.policy(query=posi.pure(lambda view: posi.uniform([1, 2, 3, 4])))
        self.assertAlmostEqual(posi.evaluate(m, even).value, posi.evaluate(m, posi.random).value)

    def test_beliefs(self):
        greedy = posi.pure(lambda view: 1 + max(range(4), key=lambda i: view.belief.ch[i]["idle"]))
        self.assertAlmostEqual(posi.evaluate(channels(), posi.policy(query=greedy)).value,
                               posi.evaluate(channels(), posi.myopic).value)

    def test_the_history(self):
        seen = []

        def query(view):
            seen.append((len(view.history), [row.c for row in view.history], view.history[-2:]))
            return view.now.step

        rows = posi.simulate(channels(), posi.policy(query=query))
        self.assertEqual(seen[3][:2], (3, [1, 2, 3]))
        self.assertEqual([row.ch for row in seen[3][2]], [row.ch for row in rows[1:3]])

    def test_a_memory_may_be_any_object_and_starts_afresh(self):
        def update(memory, row):
            memory.add(row.c)
            return memory

        for init in (set(), set, lambda view: {view.now.step - 1} - {0}):
            policy = posi.policy(query=posi.pure(lambda view: len(view.memory) + 1), init=init, update=update)
            self.assertEqual([row.c for row in posi.simulate(channels(), policy, 2)], [1, 2, 3, 4] * 2)

    def test_a_memory_may_be_changed_without_an_update(self):
        def query(view):
            view.memory[0] += 1
            return view.memory[0]

        rows = posi.simulate(channels(), posi.policy(query=query, init=[0]), 2)
        self.assertEqual([row.c for row in rows], [1, 2, 3, 4] * 2)

    def test_a_false_promise_of_purity_is_caught(self):
        dice, channel = random.Random(1), [4]
        self.assertRaisesRegex(ValueError, "marked pure", posi.evaluate, channels(),
                               posi.policy(query=posi.pure(lambda view: dice.randint(1, 4))))
        same = posi.policy(query=posi.pure(lambda view: channel[-1]))
        learner = posi.learner(plan=lambda memory, k: channel.append(4 if k < 50 else 1) or same)
        self.assertRaisesRegex(ValueError, "with 4 and with 1", posi.learn, channels(), learner, 100)

    def test_a_pure_memory_keeps_its_type_and_no_branch_can_spoil_it(self):
        def update(memory, row):
            self.assertEqual(memory[1:], [(0, 0), {1}])
            memory[0] += row.ch[row.c - 1] == "busy"
            return memory

        policy = posi.policy(query=posi.pure(lambda view: view.memory[0] % 4 + 1), init=[0, (0, 0), {1}],
                             update=posi.pure(update))
        self.assertAlmostEqual(posi.evaluate(channels(), policy).value, posi.evaluate(
            channels(), posi.policy(query=posi.pure(stay_while_idle))).value, places=12)

    def test_only_what_is_read_is_kept(self):
        def passes_on(view):
            return stay_while_idle(view)

        def rebinds(view):
            view = view.last
            return view.now

        class Object:
            def __call__(self, seen):
                return [seen.belief for _ in seen.now]

        for function, fields in [(stay_while_idle, {"last"}), (Counter().query, set()),
                                 (Object(), {"belief", "now"}), (passes_on, FIELDS), (rebinds, FIELDS),
                                 (lambda view: [passes_on(view) for _ in "ab"], FIELDS),
                                 (lambda *views: 1, FIELDS), (lambda view: view["now"], FIELDS),
                                 (functools.partial(stay_while_idle), FIELDS), (print, FIELDS)]:
            self.assertEqual(set(fields_read(function)), set(fields), function)
        # Beliefs here would need particles, and so give a warning.
        m = posi.model("network", n=40, H=2)
        posi.simulate(m, posi.policy(act=lambda view: posi.legal_acts(m, view.now)[0]))


class Learners(Case):
    def test_regret_is_counted_as_for_a_script(self):
        class Tally:
            def __init__(self, shape):
                self.totals = [1.0] * len(shape.hidden)
                self.policies = [posi.policy(query=i + 1) for i in range(4)]

            def update(self, episode):
                self.totals[episode[0].c - 1] = sum(row.reward for row in episode) / 4
                return self

        own = posi.learner(init=Tally, update=Tally.update,
                           plan=lambda tally, k: tally.policies[posi.argmax(tally.totals) - 1])
        result = posi.learn(channels(), own, 50, runs=2)
        self.assertTrue(result.exact)
        self.assertEqual(result.curve, self.answer(CHANNELS + """
            fn update(totals, episode) {
              totals[episode[1].c] = mean([r.reward for r in episode])
              return totals
            }
            let own = learner(init = fn(shape) = [1, 1, 1, 1], update = update,
                              plan = fn(totals, k) = policy(query = argmax(totals)))
            """, "learn(m, own, 50, runs = 2).curve"))

    def test_an_agent_with_state_sees_only_the_episodes_that_are_played(self):
        agent, last = Counter(), posi.best_fixed(channels())
        own = posi.learner(plan=lambda memory, k: agent.policy, recommend=lambda memory: last)
        self.assertFalse(posi.learn(channels(), own, 30).exact)
        self.assertEqual(agent.calls, 30 * 4)

    def test_an_unbroken_run(self):
        m = channels(H=posi.inf)
        own = posi.learner(plan=lambda memory, k: posi.policy(query=lambda view: 1), every=50,
                           recommend=lambda memory: posi.policy(query=1))
        self.assertEqual(*(posi.learn(m, learner, steps=500, optimum=0.8).regret
                           for learner in (own, posi.policy(query=1))))

    def test_a_family(self):
        tiger = posi.definitions("tiger").Tiger
        data = posi.simulate(tiger(accuracy=0.7), posi.policy(act={"a": "listen"}), 100)
        own, script = (posi.fit(posi.family(function, accuracy=posi.between(0.5, 1)), data).parameters
                       for function in (lambda accuracy: tiger(accuracy=accuracy), tiger))
        self.assertAlmostEqual(own.accuracy, script.accuracy)
        self.assertAlmostEqual(own.accuracy, 0.7, delta=0.1)

    def test_a_function_in_a_rule_is_not_taken_for_the_librarys(self):
        def sum(xs):
            return 10
        m = posi.model("model M(f) { horizon 1; action a : 1..2; reward f([a, a]) }", f=sum)
        self.assertEqual(posi.solve(m).value, 10)

    def test_nor_is_a_wrapper_of_one(self):
        negated = functools.wraps(posi.abs)(lambda x: -posi.abs(x))
        self.assertEqual([posi.sort([1, -2], by=key) for key in (posi.abs, negated)], [[1, -2], [-2, 1]])

    def test_a_checkpoint_is_not_reused(self):
        with posi.settings(checkpoint="runs"), self.assertWarnsRegex(posi.PosiWarning, "never reused"):
            regrets = [posi.learn(channels(), posi.policy(query=posi.pure(lambda view: i)), 5).regret
                       for i in (1, 4)]
        self.assertLess(regrets[0], regrets[1])


class Mistake(Exception):
    pass


def mistake(*arguments, **keywords):
    raise Mistake("mine")


class Failures(Case):
    def test_an_exception_comes_out_as_it_is(self):
        m = channels()
        for call in [lambda: posi.evaluate(m, posi.policy(query=mistake)),
                     lambda: posi.evaluate(m, posi.policy(query=posi.pure(mistake))),
                     lambda: posi.simulate(m, posi.online(m, rollout=posi.policy(query=mistake))),
                     lambda: posi.learn(m, [posi.ucb, posi.learner(plan=mistake)], 5, runs=3),
                     lambda: posi.family(mistake, p=posi.between(0, 1)),
                     lambda: posi.sort([1, 2], by=lambda x: posi.sort([1, 2], by=mistake))]:
            try:
                call()
                self.fail("nothing was raised")
            except Mistake as error:
                self.assertEqual(traceback.extract_tb(error.__traceback__)[-1].name, "mistake")
        self.assertTrue(posi.solve(m).exact)

    def test_one_that_is_caught_within_leaves_the_outer_call_going(self):
        def key(x):
            with contextlib.suppress(Mistake):
                posi.sort([1, 2], by=mistake)
            return -x
        self.assertEqual(posi.sort([1, 3, 2], by=key), [3, 2, 1])

    def test_bad_answers(self):
        for function, kind, words in [(lambda view: 0, posi.InputError, "positions run from 1 to 4"),
                                      (lambda view: object(), TypeError, "of type object"),
                                      (lambda: 1, TypeError, "positional"),
                                      (lambda view: view.memory, AttributeError, "`init`"),
                                      (lambda view: view.history[0], IndexError, "0 rows"),
                                      (lambda view: posi.settings(seed=2), RuntimeError, "during a call")]:
            with self.subTest(words):
                self.assertRaisesRegex(kind, words, posi.simulate, channels(), posi.policy(query=function))
        self.assertRaisesRegex(TypeError, "bare function", posi.evaluate, channels(), stay_while_idle)

    def test_recursion_without_end(self):
        def key(x):
            return posi.sort([1, 2], by=key)
        self.assertRaises(RecursionError, key, 1)

    def test_deep_recursion_in_the_language_may_call_back(self):
        down = posi.definitions("fn down(n, f) = if n == 0 then f() else 0 + down(n - 1, f)\n").down
        self.assertEqual(down(9000, lambda: posi.mean(posi.categorical([0.5, 0.5]) and [2, 4])), 3)


class Lifetimes(Case):
    def test_a_policy_keeps_its_function(self):
        policy = posi.learn(channels(), posi.learner(
            plan=lambda memory, k: posi.policy(query=posi.pure(lambda view: k))), 3).policy
        gc.collect()
        self.assertEqual(posi.simulate(channels(), policy)[0].c, 3)

    def test_an_agent_that_holds_its_own_policy_is_collected(self):
        agent = Counter()
        agent.result = posi.learn(channels(H=1), agent.policy, 2)
        gone = weakref.ref(agent)
        del agent
        gc.collect()
        self.assertIsNone(gone())

    def test_a_long_run_lets_go_of_old_policies(self):
        alive = weakref.WeakSet()

        def plan(memory, k):
            query = posi.pure(lambda view: 1)
            alive.add(query.function)
            self.assertLess(len(alive), 30)
            return posi.policy(query=query)

        self.assertEqual(posi.learn(channels(H=1), posi.learner(plan=plan), 200).regret, 0)

    def test_nothing_leaks(self):
        m = channels(H=2)

        def work():
            posi.simulate(m, posi.policy(query=lambda view: view.history and 1 or 1, init=set))
            own = posi.learner(init=lambda shape: [shape], plan=lambda memory, k: posi.random(),
                               update=mistake)
            with contextlib.suppress(Mistake):
                posi.learn(m, own, 1)

        self.assert_keeps_nothing(work)
