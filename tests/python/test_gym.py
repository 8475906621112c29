"""posi.gym: Gymnasium's own checks, returns against `evaluate`, and masks against an enumeration."""
import contextlib
import copy
import functools
import pickle
import warnings

from package import COIN, Case, needs, posi, support
from test_legal_conditions import Plain, masked_model

if support.has("gymnasium"):
    import gymnasium
    import numpy as np
    from gymnasium.utils.env_checker import check_env

    from posi.gym import ID, make, make_vec

# 2^40 acts, of which a budget leaves 760,099; and 3,004 queries.
WIDE = """model Wide(budget = 5, sensed = 2) {
  horizon 3
  state x[1..40] : bool
  query 0..sensed of x
  action on[1..40] : bool
  allow(sum(on) <= budget and not on[2])
  allow(not queried(x[3]))
  allow(not on[1] or queried(x[1]) and x[1])
  for i in 1..40 { start x[i] ~ bernoulli(0.5); next x[i] ~ bernoulli(0.5); reward on[i] and x[i] }
}"""


def library():
    """Each model of the library; and a form of it that has a horizon, and beliefs that are quick to keep."""
    for path in sorted((support.TOP / "models").glob("*.posi")):
        m = posi.model(path)
        small = posi.model(path, n=4) if path.stem == "network" else m
        yield path.stem, m, small if m.horizon < posi.inf else posi.with_(small, horizon=12)


def discounted_return(env, choose):
    observation, _ = env.reset()
    total, over = 0, False
    while not over:
        weight = env.model.discount ** (int(observation[1]) - 1)
        observation, reward, over, truncated, info = env.step(choose(observation))
        assert not truncated and not info["illegal"]
        total += weight * reward
    return total


def first_returns(many):
    """Of each copy's first episode, under legal actions drawn uniformly."""
    observations, _ = many.reset(seed=1)
    totals, going = np.zeros(many.num_envs), np.ones(many.num_envs, bool)
    while going.any():
        weights = many.model.discount ** (observations[:, 1] - 1)
        observations, rewards, over, _, _ = many.step(many.sample_legal())
        totals += going * weights * rewards
        going &= ~over
    return totals.tolist()


def last_action(observation):
    return 7


def named(env, observation):
    return {cell.name: cell.values[value] for cell, value in zip(env.cells, observation)}


@needs("gymnasium")
class Library(Case):
    def test_gymnasiums_checks_pass_without_a_warning(self):
        warnings.simplefilter("error")
        for name, m, _ in [*library(), ("wide", posi.model(WIDE), None)]:
            with self.subTest(name):
                check_env(make(m))

    def test_random_play_earns_its_value(self):
        for name, _, m in library():
            with self.subTest(name):
                worth = posi.evaluate(m, posi.random())
                self.assert_mean(first_returns(make_vec(m, 3000)), worth.value, worth.stderr or 0)

    def test_a_policy_earns_its_value(self):
        self.allow_warnings()
        for name, _, m in library():
            with self.subTest(name):
                m = posi.with_(m, horizon=min(m.horizon, 6))
                is_large = name in ("tag", "harvest")
                policy = posi.myopic(m) if is_large else posi.solve(m, gap=0.5).policy
                env = make(m, strict=True)
                env.reset(seed=1)
                choose, worth = env.agent(policy), posi.evaluate(m, policy)
                self.assert_mean([discounted_return(env, choose) for _ in range(300)], worth.value,
                                 worth.stderr or 0)

    def test_an_endless_discounted_model(self):
        m = posi.model("tiger", H=posi.inf, g=0.5)
        plan, env, returns = posi.solve(m), make(m, max_steps=25), []
        choose = env.agent(plan.policy)
        for episode in range(300):
            observation, _ = env.reset(seed=episode)
            returns.append(0)
            for step in range(25):
                observation, reward, terminated, truncated, _ = env.step(choose(observation))
                returns[-1] += 0.5**step * reward
                self.assertEqual((terminated, truncated), (False, step == 24))
        self.assert_mean(returns, plan.value)


@needs("gymnasium")
class Steps(Case):
    def test_a_query_and_then_an_act(self):
        env = make("channels", stay=[1, 0, 1], recover=[1, 0, 1], sensed=2, H=2)
        self.assertEqual(env.choices, [{"query": [1, 2]}, {"query": [1, 3]}, {"query": [2, 3]},
                                       {"c": 1}, {"c": 2}, {"c": 3}])
        observation, _ = env.reset(seed=1)
        self.assertEqual(observation.tolist(), [0, 1] + [0] * 7)
        observation, *rest = env.step(2)
        self.assertEqual(rest, [0, False, False, {"illegal": False}])
        shown = {"phase": "act", "step": 1, "c": None, "ch[1]": None, "ch[2]": "busy", "ch[3]": "idle",
                 "queried(ch[1])": False, "queried(ch[2])": True, "queried(ch[3])": True}
        self.assertEqual(named(env, observation), shown)
        self.assertEqual(env.action_masks().tolist(), [False] * 4 + [True] * 2)
        observation, *rest = env.step(5)
        self.assertEqual(rest, [1, False, False, {"illegal": False}])
        self.assertEqual(named(env, observation), {**shown, "phase": "query", "step": 2, "c": 3})
        self.assertEqual(env.step(4)[4], {"illegal": True})
        observation, *rest = env.step(5)
        self.assertEqual(rest, [1, True, False, {"illegal": True}])
        seen = named(env, observation)
        self.assertEqual((seen["c"], seen["ch[1]"], seen["ch[3]"]), (1, "idle", None))

    def test_what_is_emitted_is_seen_before_the_act(self):
        env = make(COIN, accuracy=1, H=50)
        env.reset(seed=1)
        self.assertEqual(discounted_return(env, lambda observation: observation[-1] - 1), 50)

    def test_a_model_with_no_choice(self):
        env = make("model M { horizon 3; reward step }")
        self.assertEqual(discounted_return(env, env.agent(posi.solve(env.model).policy)), 6)

    def test_without_a_horizon_the_step_stops_with_the_rules(self):
        env = make("model M { horizon inf; action a : bool; reward step >= 3 }")
        steps = [env.reset()[0][1]] + [env.step(0)[0][1] for _ in range(4)]
        self.assertEqual(steps, [1, 2, 3, 3, 3])

    def test_measures(self):
        m = posi.model("spectrum", H=1)
        many = make_vec(m, 5000)
        many.reset(seed=1)
        self.assertFalse(many.step(many.sample_legal())[4]["measures"]["collisions"].any())
        self.assert_mean(many.step(many.sample_legal())[4]["measures"]["collisions"].tolist(),
                         posi.evaluate(m, posi.random).measures.collisions)

    def test_masks_and_sights_of_random_models(self):
        self.allow_warnings()
        for seed in support.seeds(20, 6):
            with self.subTest(seed):
                self.walk(masked_model(seed, 30, 12))

    def walk(self, m):
        """Follow a belief by plain enumeration, in which all that is seen must be possible."""
        plain, env = Plain(m), make(m.text)
        queries = [plain.read_query(choice.query) for choice in env.choices if "query" in choice]
        acts = [(choice["c"] - 1 if choice.get("c") else None,
                 tuple(plain.position(name, choice[name]) for name in m.actions))
                for choice in env.choices[len(queries):]]

        def positions(observation, names):
            return tuple(plain.position(name, named(env, observation)[name]) for name in names)

        for episode in range(10):
            seen, _ = env.reset(seed=episode)
            belief = {state: p for state, p in plain.start.items()
                      if plain.visible(state) == positions(seen, m.visible)}
            for step in range(m.horizon):
                query, act, over = (), (None, ()), False
                if queries:
                    self.assertEqual([queries[i] for i in np.flatnonzero(env.action_masks())],
                                     plain.queries(step, next(iter(belief))))
                    query = queries[action := env.sample_legal()]
                    visible = positions(seen, m.visible)
                    seen, _, over, _, _ = env.step(action)
                sight = ((visible if queries else positions(seen, m.visible))
                         + positions(seen, m.shown(query)[len(m.visible):]))
                belief = dict(plain.see(step, belief, query))[sight]
                if acts:
                    legal = np.flatnonzero(env.action_masks()) - len(queries)
                    self.assertCountEqual([acts[i] for i in legal], plain.legal_acts(step, query, sight))
                    act = acts[(action := env.sample_legal()) - len(queries)]
                    seen, _, over, _, _ = env.step(action)
                if over:
                    break
                belief = dict(plain.move(step, belief, query, sight, act)[1])[
                    positions(seen, m.feedback + m.visible)]
            self.assertTrue(over)


@needs("gymnasium")
class Unlisted(Case):
    def test_a_budget_that_leaves_few_acts_is_listed(self):
        env = make(WIDE, budget=1, sensed=1)
        self.assertEqual(env.action_space.n, 40 + 40)

    def test_rows(self):
        env = make(WIDE)
        self.assertEqual(env.action_space.nvec.tolist(), [41, 41] + [2] * 40)
        self.assertRaisesRegex(posi.InputError, "too many to list", getattr, env, "choices")
        for seed in range(8):
            env.reset(seed=seed)
            self.assertEqual(np.flatnonzero(~env.action_masks()[:82]).tolist(), [2, 43])
            observation, _, _, _, info = env.step([40, 0] + [1] * 40)
            good = named(env, observation)["x[1]"]
            self.assertEqual((info["illegal"], env.action_masks()[83:88:2].tolist()),
                             (False, [good, False, True]))
            _, reward, _, _, info = env.step([0, 0, 1] + [0] * 39)
            self.assertEqual((reward, info["illegal"]), (good, not good))
        for action, kind in [([0] * 41, ValueError), ([0.0] * 42, TypeError), ([41] + [0] * 41, ValueError)]:
            self.assertRaises(kind, env.step, action)

    def test_they_earn_the_value(self):
        m = posi.model("channels", stay=np.linspace(0.5, 0.9, 40), recover=[0.2] * 40, sensed=5, H=3)
        self.assert_mean(first_returns(make_vec(m, 3000)), posi.evaluate(m, posi.random).value)
        env, worth = make(m, strict=True), posi.evaluate(m, posi.myopic(m), episodes=2000)
        env.reset(seed=1)
        env.step([39, 3, 39, 1, 0, 0])
        self.assertEqual(np.flatnonzero(env.action_masks()[200:]).tolist(), [0, 1, 2, 3, 39])
        choose = env.agent(posi.myopic(m))
        self.assert_mean([discounted_return(env, choose) for _ in range(300)], worth.value, worth.stderr)


@needs("gymnasium")
class Vectors(Case):
    def test_copies_play_as_gymnasiums_own_vector_does(self):
        for name, limit in [("spectrum", 7), ("rocks", None), ("queue", 5)]:
            ours = make_vec(name, 5, max_steps=limit)
            theirs = gymnasium.vector.SyncVectorEnv([functools.partial(make, name, max_steps=limit)] * 5)
            self.assertEqual((ours.observation_space, ours.action_space),
                             (theirs.observation_space, theirs.action_space))
            np.testing.assert_equal(ours.reset(seed=3), theirs.reset(seed=3))
            ours.action_space.seed(1)
            for _ in range(60):
                actions = ours.action_space.sample()
                (*own, info), (*other, expected) = ours.step(actions), theirs.step(actions)
                np.testing.assert_equal(own, other)
                np.testing.assert_equal(info["illegal"], expected.get("illegal", False))
                np.testing.assert_equal(ours.action_masks(), theirs.call("action_masks"))

    def test_seeds_and_partial_resets(self):
        def heard(**seed):
            many = make_vec("tiger", 64)
            many.reset(**seed)
            return many, many.step([0] * 64)[0].tolist()

        self.assertEqual(heard(seed=5)[1], heard(seed=range(5, 69))[1])
        self.assertNotEqual(heard()[1], heard()[1])
        observations, _ = heard(seed=1)[0].reset(options={"reset_mask": np.arange(64) == 2})
        self.assertEqual(observations[:4, 1].tolist(), [2, 2, 1, 2])

    def test_gymnasium_makes_them_by_name(self):
        self.assertEqual(gymnasium.make(ID, model="tiger", H=2).unwrapped.model.horizon, 2)
        self.assertEqual(gymnasium.make_vec(ID, 3, model="tiger").reset()[0].shape, (3, 4))


@needs("gymnasium")
class Policies(Case):
    def test_a_function_of_observations_has_the_value_of_the_same_rule(self):
        for horizon, discount in [(6, 1), (posi.inf, 0.9)]:
            env = make("channels", sensed=1, horizon=horizon, discount=discount)

            def choose(observation):
                seen = named(env, observation)
                c = seen["c"] or 1
                return c - 1 if seen[f"ch[{c}]"] != "busy" else c % 4  # as an act, this is illegal

            rule = posi.definitions("""fn rule(v) = if v.last == none then 1
                else if v.last.ch[v.last.c] == "idle" then v.last.c else v.last.c % 4 + 1\n""").rule
            worth = posi.evaluate(env.model, env.policy(posi.pure(choose)))
            self.assertTrue(worth.exact)
            self.assertAlmostEqual(worth.value, posi.evaluate(env.model, posi.policy(query=rule)).value)
        self.assertFalse(posi.evaluate(env.model, env.policy(choose), episodes=2).exact)

    def test_a_replaced_action_gets_a_warning_also_from_a_pickle(self):
        env = make("channels", sensed=1, H=10)
        policy = pickle.loads(pickle.dumps(env.policy(posi.pure(last_action))))
        with self.assertWarnsRegex(posi.PosiWarning, "not legal"):
            self.assertEqual(posi.evaluate(env.model, policy).value, 7.5)

    def test_it_takes_over_in_an_unbroken_run(self):
        env = make("channels", sensed=1, H=posi.inf)
        kept = env.policy(lambda observation: observation[2] % 4)
        fresh = posi.learner(plan=lambda memory, k: env.policy(lambda observation: observation[2] % 4),
                             every=7, recommend=lambda memory: posi.random())
        same = posi.learner(plan=lambda memory, k: kept, every=7, recommend=lambda memory: posi.random())
        self.assertEqual(*(posi.learn(env.model, own, steps=100, optimum=1).regret for own in (fresh, same)))


@needs("gymnasium")
class BadInput(Case):
    def slips(self):
        m = posi.model("channels", sensed=1, H=1)
        fresh, env, strict, ended, many = make(m), make(m), make(m, strict=True), make(m), make_vec(m, 2)
        first, _ = env.reset()
        for other in (strict, ended, many):
            other.reset()
        ended.step(0)
        last = ended.step(4)[0]
        plan = posi.solve(m).policy
        return [
            (lambda: fresh.step(0), ValueError, "reset the environment before"),
            (fresh.action_masks, ValueError, "reset the environment before"),
            (lambda: ended.step(0), ValueError, "has ended"),
            (lambda: env.step(8), ValueError, "run from 0 to 7"),
            (lambda: env.step(-1), ValueError, "no action -1"),
            (lambda: env.step(2**70), OverflowError, ""),
            (lambda: env.step(1.0), TypeError, "integer"),
            (lambda: env.step(None), TypeError, "integer"),
            (lambda: env.step(np.array([1, 2])), TypeError, "integer"),
            (lambda: strict.step(5), ValueError, "is an act, but a query is due"),
            (lambda: env.reset(options={"state": 1}), ValueError, "no option 'state'"),
            (lambda: many.step([0]), ValueError, "shape"),
            (lambda: many.step([0.0, 1.0]), TypeError, "whole numbers"),
            (lambda: many.step([0, 9]), ValueError, "in copy 1"),
            (lambda: many.reset(seed=[1]), ValueError, "list of 2"),
            (lambda: many.reset(options={"reset_mask": [1, 0]}), ValueError, "2 bools"),
            (lambda: make(m, max_steps=0), ValueError, "max_steps"),
            (lambda: make(m, H=2), TypeError, "built already"),
            (lambda: make(plan), TypeError, "a source is"),
            (lambda: make_vec(m, 0), ValueError, "num_envs"),
            (lambda: copy.deepcopy(env), TypeError, "cannot be pickled or copied"),
            (lambda: env.agent(posi.myopic()), ValueError, "any one model"),
            (lambda: env.agent(posi.policy(query=1)), TypeError, "from posi.policy"),
            (lambda: make(m, render_mode="rgb_array"), TypeError, "no render_mode"),
            (lambda: posi.evaluate(posi.with_(m, horizon=2), env.policy(len)), ValueError, "are longer"),
            (lambda: env.agent(plan)(last), ValueError, "has ended"),
            (lambda: env.agent(plan)(first + 9), ValueError, "cell 0"),
            (lambda: env.agent(plan)(first + (np.arange(11) == 3)), ValueError, "does not follow"),
            (lambda: env.agent(posi.myopic(posi.model("tiger")))(first), ValueError, ""),
            (lambda: posi.simulate(m, env.policy(lambda row: 0.5)), ValueError, "whole number"),
            (lambda: posi.simulate(m, strict.policy(lambda row: 0)), ValueError, "an act is due")]

    def test_each_raises_and_leaks_nothing(self):
        slips = self.slips()
        for call, kind, words in slips:
            with self.subTest(words):
                self.assertRaisesRegex(kind, words, call)

        def fail_all():
            for call, kind, _ in slips:
                with contextlib.suppress(kind):
                    call()
            make_vec("tiger", 2).reset()
        self.assert_keeps_nothing(fail_all, 100)

    def test_a_refused_step_changes_no_copy(self):
        first, second = (make_vec("repair", 3, strict=True) for _ in range(2))
        np.testing.assert_equal(first.reset(seed=1), second.reset(seed=1))
        for _ in range(8):
            actions = second.sample_legal()
            self.assertRaises(ValueError, first.step, [*actions[:2], np.argmin(first.action_masks()[2])])
            np.testing.assert_equal(first.step(actions), second.step(actions))

    def test_too_many_copies_are_refused_at_once(self):
        with posi.settings(memory=2**26):
            self.assertRaisesRegex(posi.LimitError, "so many copies", make_vec, "tiger", 10**6)
