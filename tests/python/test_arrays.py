"""NumPy and pandas in, and a model's arrays out."""
import functools
import math

from package import Case, needs, posi, support
from random_models import Enumeration, Model
from test_legal_conditions import masked_model

if support.has("numpy"):
    import numpy as np


def optimum(m):
    """By Bellman's recursion over beliefs, which are not normalised, from the arrays alone."""
    steps = [posi.arrays(m, step=step + 1) for step in range(m.horizon)]

    def after_act(step, belief, c):
        a = steps[step]
        outcome = (a.outcome[c] if a.observation is None else
                   a.transition[c][:, :, None] * a.observation[c])
        onward = np.einsum("s,sto->ot", belief, outcome)
        return belief @ a.reward[c] + a.discount * sum(
            worth(step + 1, part) for seen, part in zip(a.observations, onward)
            if part.any() and not seen.get("ended") and step + 1 < m.horizon)

    def after_sight(step, belief, query, sight):
        a = steps[step]
        return max((after_act(step, belief, c) for c, choice in enumerate(a.choices)
                    if choice.get("query") == query and a.legal[c][belief > 0].all()
                    and all(choice.get(name, value) == value for name, value in sight.items())),
                   default=-math.inf)

    def worth(step, belief):
        a = steps[step]
        return max(sum(after_sight(step, part, query, sight)
                       for sight, part in zip(a.sights, a.sight[q].T * belief) if part.any())
                   for q, query in enumerate(a.queries))

    shown = np.array([str(state.get("v")) for state in steps[0].states])
    return sum(worth(0, part) for part in (steps[0].start * (shown == v) for v in set(shown)) if part.any())


@needs("numpy")
class Arrays(Case):
    def test_tiger(self):
        a = posi.arrays(posi.model("tiger"))
        self.assertEqual([choice.a for choice in a.choices], ["listen", "open_left", "open_right"])
        self.assertEqual(a.observations, [{"heard": "left"}, {"heard": "right"}])
        even = np.full((2, 2), 0.5)
        np.testing.assert_allclose(a.transition, [np.eye(2), even, even])
        np.testing.assert_allclose(a.observation, [[[0.85, 0.15], [0.15, 0.85]], even, even])
        np.testing.assert_allclose(a.reward, [[-1, -1], [-100, 10], [10, -100]])

    def test_channels_move_by_a_kronecker_product(self):
        stay, recover = np.array([0.9, 0.8, 0.7]), np.array([0.25, 0.5, 0.125], np.float32)
        a = posi.arrays(posi.model("channels", stay=stay, recover=recover, sensed=np.int64(1)))
        chains = [[[1 - q, q], [1 - p, p]] for p, q in zip(stay, recover)]
        np.testing.assert_allclose(a.transition, [functools.reduce(np.kron, chains)] * 3)
        np.testing.assert_allclose(a.start @ a.transition[0], a.start)
        idle = a.sights.index({"ch": [None, "idle", None]})
        self.assertEqual(a.sight[1, :, idle].tolist(), [state.ch[1] == "idle" for state in a.states])

    def test_they_give_the_optimum_of_random_models(self):
        self.allow_warnings()
        for seed in support.seeds(12, 4):
            with self.subTest(seed):
                plain, masked = Model(seed), posi.model(masked_model(seed, 30, 12).text)
                self.assertAlmostEqual(optimum(posi.model(plain.text)), Enumeration(plain).value(max))
                self.assertAlmostEqual(optimum(masked), posi.solve(masked, gap=1e-9).value)

    def test_what_does_not_fit_is_named(self):
        with self.assertWarnsRegex(posi.PosiWarning, "use `outcome`"):
            self.assertIsNone(posi.arrays(posi.model("sensing")).observation)
        self.assertWarnsRegex(posi.PosiWarning, "change with the step", posi.arrays, posi.model("lock"))
        self.assertRaisesRegex(posi.LimitError, "1.1e\\+12 entries", posi.arrays, posi.model("network"))
        self.assertRaisesRegex(posi.InputError, "step", posi.arrays, posi.model("tiger"), step=6)


@needs("numpy")
class Input(Case):
    def test_every_kind_of_array(self):
        matrix = np.arange(6).reshape(2, 3)
        for given in (matrix.T, np.asfortranarray(matrix.T), matrix.T.astype(">f2"),
                      matrix.T.astype(np.longdouble), matrix.T.astype(object), list(matrix.T)):
            self.assertEqual(posi.transpose(given), matrix.tolist())
        self.assertEqual(posi.concat(np.array(["é"]), np.array([True]), np.ma.masked_equal([1, 2], 2),
                                     [np.array(2.5), np.bool_(False)]), ["é", True, 1, None, 2.5, False])
        rows = np.array([(1, [0.5, 1])], [("step", "i4"), ("p", "f8", 2)])
        self.assertEqual(posi.reverse(rows), [{"step": 1, "p": [0.5, 1]}])

    def test_bad_arrays(self):
        for given, kind in [(np.array([0.5, np.nan]), ValueError), (np.array([1j]), TypeError),
                            (np.array([5], "timedelta64[ns]"), TypeError), (np.ones((4, 2)), posi.Error)]:
            self.assertRaises(kind, posi.model, "channels", stay=given)

    @needs("pandas")
    def test_a_table_goes_through_pandas(self):
        import pandas

        m = posi.model("repair")
        rows = posi.simulate(m, posi.random(), episodes=20)
        frame = pandas.DataFrame(rows)
        self.assertEqual((list(frame), len(frame)), (list(rows[0]), len(rows)))
        self.assertEqual(posi.concat(frame), rows)
        self.assertEqual(posi.concat(pandas.DataFrame({"x": [1, np.nan]})), [{"x": 1}, {"x": None}])
        self.assertEqual(list(pandas.DataFrame(m.variables)), ["name", "kind", "values"])
