"""The learners that estimate a model, and fitting: their speed, and how their regret flattens."""
import json
import math

from harness import report, script

LIST = """import "fading"
let class = [Fading(accuracy = a, interference = i)
             for a in linspace(0.6, 0.99, 40) for i in linspace(0.03, 0.39, 25)]
let result = learn(Fading, omle_posi(class), episodes = 10_000)
"""
CHANNELS = """import "channels"
let m = Channels(stay = linspace(0.6, 0.95, 50), recover = linspace(0.3, 0.05, 50),
                 sensed = 2, H = 20)
let result = learn(m, psrl(), episodes = 10_000)
let earned = result.optimum.lower - result.regret / 10_000
print(json([earned / evaluate(m, whittle(), episodes = 10_000).value]))
"""
REPAIR = """import "repair"
let blind = 10_000 * (solve(Repair).value - evaluate(Repair, random()).value)
print(json([learn(Repair, psrl(), episodes = 10_000, seed = s).regret / blind for s in 1..8]))
"""
HALVES = """import "fading"
let m = Fading(n = 2, H = 3)
let result = learn(m, omle_posi({kind}), episodes = 20_000, runs = 4)
let half = [row.regret for row in result.curve if row.episode == 10_000][1]
print(json([half, result.regret - half]))
"""
FAMILY = "family(Fading, n = 2, H = 3, accuracy = between(0.5, 1), interference = between(0, 1))"
# One long episode, in which each step shows one channel and a noisy reading of the other.
LOG = """model Pair(stay = [0.9, 0.7]) {{
  horizon {steps}
  state ch[1..2] : 0..1
  query 1 of ch
  for i in 1..2 {{
    start ch[i] ~ uniform(0..1)
    emit reading[i] : 0..1 ~ {{ch[i]: 0.8, 1 - ch[i]: 0.2}}
    next ch[i] ~ bernoulli(if ch[i] == 1 then stay[i] else 0.2)
  }}
}}
let log = simulate(Pair, random())
"""


def numbers(output: str) -> list[float]:
    """The list that a script printed, after any warnings."""
    return [float(x) for x in json.loads(output[output.rindex("["):])]


def fit_seconds(steps: int) -> float:
    log = LOG.format(steps=steps)
    whole = script(log + "let fitted = fit(tables(Pair), log)", repeat=2)
    return whole.cpu - script(log, repeat=2).cpu


def main() -> None:
    report("omle_posi, 1,000 Fading models, 10,000 episodes", script(LIST).cpu, "s", at_most=20)
    channels = script(CHANNELS)
    report("psrl, 50 channels, 10,000 episodes", channels.cpu, "s", at_most=60)
    report("its mean return over that of the true model's Whittle policy",
           numbers(channels.output)[0])
    report("psrl on Repair, regret over random play's, the worst of 8 seeds",
           max(numbers(script(REPAIR).output)), at_most=0.1)
    for name, kind in (("tables", "tables(m)"), ("a family", FAMILY)):
        first, second = numbers(script(HALVES.format(kind=kind)).output)
        report(f"omle_posi on Fading over {name}, regret in episodes 1 to 10,000", first)
        report("and in the next 10,000", second, at_most=first / 2)
    seconds = [fit_seconds(10**power) for power in (4, 5, 6)]
    for power, time in zip((4, 5, 6), seconds):
        report(f"fit, 10^{power} steps", time, "s")
    report("exponent of fit's time in the log's length, from 10^5 to 10^6",
           math.log10(seconds[2] / seconds[1]), at_most=1.15)


if __name__ == "__main__":
    main()
