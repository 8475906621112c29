"""Learners on unbroken runs, and on models with many states."""
import json

from harness import POSI, TOP, Run, measure, report, script

TANGLE = """
let moves = [[weighted([draw(uniform(1..100)) for j in 1..3], [0.7, 0.2, 0.1]) for a in 1..3]
             for s in 1..100]
let pay = [[draw(uniform(0..10)) / 10 for a in 1..3] for s in 1..100]
model Tangle {
  horizon 20
  state s : 1..100
  start s ~ uniform(1..100)
  emit o : 1..100 ~ {s: 0.8, uniform(1..100): 0.2}
  action a : 1..3
  next s ~ moves[s][a]
  reward pay[s][a]
}
print(json(learn(Tangle, %s(), episodes = 20_000).regret))
"""
BAND = """
let stay = [0.55 + 0.4 * draw(uniform(0..1000)) / 1000 for i in 1..100]
let recover = [0.05 + 0.35 * draw(uniform(0..1000)) / 1000 for i in 1..100]
model Band {
  horizon inf
  state idle[1..100] : bool
  query 10 of idle
  for i in 1..100 {
    start idle[i] ~ bernoulli(0.5)
    next idle[i] ~ bernoulli(if idle[i] then stay[i] else recover[i])
    reward queried(idle[i]) and idle[i]
  }
}
let r = learn(Band, %s(), steps = %d, optimum = 10)
print(json(r.earnings - [p.earnings for p in r.curve if p.step == r.steps / 2][1]))
"""
SIXTEEN = """
import "%s/tests/conformance/endless"
let m = Spectrum([0.5 + 0.02 * i for i in 1..16], [0.1 + 0.02 * i for i in 1..16])
learn(m, ucb(), steps = %d, optimum = 1)
"""
UCB_STEPS = 10_000_000


def figure(run: Run) -> float:
    return float(json.loads(run.output.splitlines()[-1]))


def main() -> None:
    for seed in range(1, 6):
        passed = measure(POSI, TOP / "tests/conformance/continuing.posi", "--seed", seed)
        report(f"continuing.posi passes with seed {seed}, on all threads", passed.wall, "s")

    own, rival = (script(TANGLE % name) for name in ("psrl", "explore_commit"))
    report("100 states: regret of explore_commit", figure(rival))
    report("100 states: regret of psrl", figure(own), at_most=figure(rival))
    report("100 states: psrl, with the optimum", own.cpu, "s", at_most=120)

    # Nature's draws do not depend on the choices here, so both meet the same channels.
    long, short, index = (script(BAND % case) for case in
                          [("psrl", 10**6), ("psrl", 10**5), ("whittle", 10**6)])
    report("100 channels: psrl's second half over the index policy's", figure(long) / figure(index),
           at_least=0.99)
    report("100 channels: 10^6 steps", long.cpu, "s", at_most=30)
    report("100 channels: memory at 10^5 steps", short.megabytes, "MB")
    report("100 channels: memory at 10^6 steps", long.megabytes, "MB", at_most=2 * short.megabytes)

    quick = script(SIXTEEN % (TOP, UCB_STEPS), repeat=3)
    report("ucb on 16 channels", UCB_STEPS / quick.cpu / 1e6, "million steps/s", at_least=2)


if __name__ == "__main__":
    main()
