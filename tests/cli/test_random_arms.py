"""Indices, bounds and policies on random arms, against plain_arms."""
import random
from fractions import Fraction

import plain_arms
from objective_checks import seeded
from support import Case

COPIES = 20


@seeded(12, 49)
class Indices(Case):
    def check(self, seed):
        dice = random.Random(seed)
        style = plain_arms.STYLES[seed % 4]
        size = 1 if style == "probe" else dice.randint(2, 3 if style == "query" else 6)
        arms = [plain_arms.Arm(dice, style, size) for _ in range(3)]
        head, discount = [("discount 0.9", 0.9), ("horizon inf", 1), ("horizon 4", 0.75)][seed % 3]
        most = 1 if style == "selector" else dice.randint(1, 2)
        budget = ([0, 1], dice.choice([0, most]), most)
        model = plain_arms.source(arms, 1, [budget], f"{head}\nreward {dice.randint(-5, 5)}")
        for position, arm in enumerate(arms, 1):
            visible, belief = dice.randrange(size), dice.random() * arm.hides
            fields = [f"v = {visible + 1}"] * (size > 1) + [f"x = bernoulli({belief!r})"] * arm.hides
            got = self.answer(model, f"whittle_index(M, {position}, {{{', '.join(fields)}}})")
            self.assertTrue(got["indexable"])
            self.assertAlmostEqual(got["index"], plain_arms.index(arm, (visible, belief), discount),
                                   delta=1e-3 if style == "probe" else 1e-6)


def draw(dice, style):
    """Two kinds of arm, and their budgets."""
    levels = dice.randint(2, 3) if style == "actions" else 2
    size = {"probe": 1, "query": 2}.get(style, 3)
    most = 1 if style == "selector" else dice.randint(5, 15)
    budgets = [([0, 1, 2][:levels], dice.choice([0, most]), most)]
    if levels == 3:
        budgets += [([0, 2, 1], 0, most + dice.randint(-2, 4))]
    return [plain_arms.Arm(dice, style, size, levels) for _ in range(2)], budgets


class Relaxed(Case):
    def solve(self, arms, budgets, horizon, amount=None):
        """The bound must be the relaxation's optimum, and the policy near it."""
        model = plain_arms.source(arms, COPIES, budgets, f"horizon {horizon or 'inf'}", amount is not None)
        best = plain_arms.relaxation(arms, COPIES, budgets, horizon, amount)
        scale = 2 * COPIES * (horizon or 1)  # of the rewards of all the arms
        limit = f", at_most = {{spent = {amount}}}" * (amount is not None)
        got = self.answer(model, f"solve(M, gap = {0.03 * scale}{limit})")
        self.assertEqual(got["method"].partition(" and ")[2], "Lagrangian bound")
        self.assertGreaterEqual(got["upper"], best - 1e-9)
        self.assertLessEqual(got["upper"], best + 1e-4 * scale)
        self.assertLess(best - 0.03 * scale, got["lower"])
        return got, best


@seeded(8)
class Bounds(Relaxed):
    def check(self, seed):
        arms, budgets = draw(random.Random(seed), plain_arms.STYLES[seed % 4])
        self.solve(arms, budgets, 3 if arms[0].hides or seed % 3 == 0 else None)


@seeded(2)
class Limits(Relaxed):
    def check(self, seed):
        """A limit on a measure is one more price."""
        arms, budgets = draw(random.Random(seed), ["actions", "query"][seed % 2])
        budgets = [(weights, 0, most) for weights, _, most in budgets]
        horizon = None if seed % 4 == 2 else 3
        amount, nudge = Fraction(budgets[0][2] * (horizon or 1), 2), Fraction(1, 1000)
        got, best = self.solve(arms, budgets, horizon, amount)
        tighter, looser = (plain_arms.relaxation(arms, COPIES, budgets, horizon, amount + side * nudge)
                           for side in (-1, 1))
        self.assertLessEqual(got["measures"]["spent"], amount + 4 * got["measures_stderr"]["spent"])
        self.assertGreater(got["prices"]["spent"], (looser - best) / nudge - 0.02)
        self.assertLess(got["prices"]["spent"], (best - tighter) / nudge + 0.02)
