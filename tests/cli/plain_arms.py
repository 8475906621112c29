"""Random arms as tables, and what plain methods say of them: indices by a search over subsidies,
and the relaxation as a linear program.

An arm has a visible value, a hidden bit, and levels of effort, of which 0 is rest. A STATE is the
visible value with the chance of the bit. Tables are by level, visible value and bit.
"""
from fractions import Fraction

from plain_simplex import ONE, Program, add

STYLES = ["query", "probe", "actions", "selector"]


class Arm:
    """In the style "query" effort shows the bit, and in "probe" it gives a noisy reading.
    In the others the bit stays 0. The visible value moves by the bit only where that is shown."""

    def __init__(self, dice, style, size, levels=2):
        def table(cell, hidden=True):
            cells = [[[cell(), cell()] for _ in range(size)] for _ in range(levels)]
            for level, rows in enumerate(cells):
                for row in rows:
                    row[1] = row[1] if hidden or (level > 0 and style == "query") else row[0]
            return cells

        def chances():
            weights = [dice.randint(1, 4) ** 2 for _ in range(size)]
            return [Fraction(w, sum(weights)) for w in weights]

        self.style, self.size, self.levels = style, size, levels
        self.hides = style in ("query", "probe")
        self.moves = table(chances, hidden=False)
        self.pays = table(lambda: Fraction(dice.randint(-5, 10), 10))
        flips = [[Fraction(dice.randint(3, 7) * self.hides, 10) for _ in range(2)] for _ in range(levels)]
        self.flips = [[own] * size for own in flips]
        self.hears = [Fraction(dice.randint(1, 3), 10), Fraction(dice.randint(7, 9), 10)]
        self.start = (0, Fraction(self.hides, 2))

    def step(self, state, level):
        """The reward, and the next states with their chances."""
        visible, belief = state
        sights = [[1, 1]]
        if self.hides and level > 0:
            sights = [[1, 0], [0, 1]] if self.style == "query" else [self.hears, [1 - p for p in self.hears]]
        following = []
        for sight in sights:
            weights = [(1 - belief) * sight[0], belief * sight[1]]
            if total := sum(weights):
                after = sum(w * p for w, p in zip(weights, self.flips[level][visible])) / total
                moves = self.moves[level][visible][weights[0] == 0]
                following += [(total * p, (value, after)) for value, p in enumerate(moves)]
        low, high = self.pays[level][visible]
        return low + belief * (high - low), following


def literal(table):
    return f"[{', '.join(map(literal, table))}]" if isinstance(table, list) else str(table)


def source(arms, copies, budgets, head, measured=False):
    """A model of so many copies of each arm. A budget is the weight of each level, and a range."""
    first = arms[0]
    lines = ["model M {", head, f"let n = {len(arms) * copies}", f"visible v[1..n] : 1..{first.size}"]
    if first.hides:
        level = "queried(x[i])"
        lines += ["state x[1..n] : bool", f"{first.style} {budgets[0][1]}..{budgets[0][2]} of x"]
    elif first.style == "selector":
        level = "(serve == i)"
        lines += [f"action serve : {budgets[0][1]}..n"]
    else:
        level = "effort[i]"
        lines += [f"action effort[1..n] : 0..{first.levels - 1}"]
        for weights, least, most in budgets:
            use = f"sum([{weights}[e + 1] for e in effort])"
            lines += [f"allow({use} <= {most})"] + [f"allow({use} >= {least})"] * (least > 0)
    for k, arm in enumerate(arms):
        case = f"[{level} + 1][v[i]][{'x[i] + 1' if arm.hides else 1}]"
        lines += [f"for i in {k * copies + 1}..{(k + 1) * copies} {{", "start v[i] ~ 1",
                  f"next v[i] ~ weighted(1..{arm.size}, {literal(arm.moves)}{case})",
                  f"reward {literal(arm.pays)}{case}"]
        if measured:
            lines += [f"measure(spent = {level} * v[i])"]
        if arm.hides:
            lines += ["start x[i] ~ bernoulli(0.5)", f"next x[i] ~ bernoulli({literal(arm.flips)}{case})"]
        if arm.style == "probe":
            lines += [f"emit heard[i] : bool ~ bernoulli({level} * {literal(arm.hears)}[x[i] + 1])"]
        lines += ["}"]
    return "\n".join(lines) + "\n}\n"


def options_from(arm, start):
    """By state that can follow, and by level: the reward, and chances by the numbers of states.
    Beliefs that never repeat are split between their neighbours on a grid."""
    fineness = 2000 if arm.style == "probe" else 10 ** 9
    numbers, states, table = {}, [start], []

    def number(state):
        if state not in numbers:
            numbers[state] = len(states)
            states.append(state)
        return numbers[state]

    def links(chance, visible, belief):
        low, share = divmod(belief * fineness, 1)
        parts = [(1 - share, low), (share, low + 1)] if arm.style == "probe" else [(1, low + round(share))]
        return [(float(chance * part), number((visible, point / fineness))) for part, point in parts if part]

    for state in states:
        table.append([(float(pay), [link for chance, after in following for link in links(chance, *after)])
                      for pay, following in (arm.step(state, level) for level in range(2))])
    return table


def advantage(table, discount, subsidy, values):
    """How much better it is to rest in the first state, by relative value iteration from `values`.
    Its steps are damped, since the best policy may be periodic."""
    def worths(row):
        return [pay + subsidy * (level == 0) + discount * sum(p * values[to] for p, to in links)
                for level, (pay, links) in enumerate(row)]

    while True:
        rises = [max(worths(row)) - value for row, value in zip(table, values)]
        if max(rises) - min(rises) < 1e-9:
            rest, act = worths(table[0])
            return rest - act
        values[:] = [value + 0.8 * (rise - rises[0]) for value, rise in zip(values, rises)]


def index(arm, state, discount):
    """By bisection, which finds the index if the arm is indexable."""
    table = options_from(arm, state)
    low, high, values = -16, 16, [0] * len(table)
    while high - low > (1e-4 if arm.style == "probe" else 1e-7):
        middle = (low + high) / 2
        low, high = (low, middle) if advantage(table, discount, middle, values) >= 0 else (middle, high)
    return low


def relaxation(arms, copies, budgets, horizon, most_spent=None):
    """The best reward if the budgets need hold only on average, or None if they cannot.
    Without a horizon it is the mean in the long run. A variable is the chance that an arm meets a
    state at a step and takes a level there."""
    flows, reward, spent, uses, count = {}, {}, {}, {}, 0
    for k, arm in enumerate(arms):
        met = [(0, arm.start)]
        flows[k, *met[0]] = {ONE: 1} if horizon else {}
        flows[k] = {} if horizon else {ONE: -1}
        for step, state in met:
            later = step + 1 if horizon else 0
            for level in range(arm.levels):
                pay, following = arm.step(state, level)
                variable, count = {count: 1}, count + 1
                add(flows[k, step, state], variable, -1)
                add(flows[k], variable, not horizon)
                add(reward, variable, copies * pay)
                add(spent, variable, -copies * level * (state[0] + 1))
                for b, (weights, _, _) in enumerate(budgets):
                    add(uses.setdefault((b, step), {}), variable, copies * weights[level])
                for chance, after in following if later != horizon else ():
                    if (k, later, after) not in flows:
                        met.append((later, after))
                    add(flows.setdefault((k, later, after), {}), variable, chance)
    slacks = [{**use, ONE: -budgets[b][1]} for (b, _), use in uses.items()]
    slacks += [{**{v: -c for v, c in use.items()}, ONE: budgets[b][2]} for (b, _), use in uses.items()]
    slacks += [{**spent, ONE: most_spent}] * (most_spent is not None)
    best = Program(list(flows.values())).maximised(reward).requiring(slacks)
    return best and float(best.value)
