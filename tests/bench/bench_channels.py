"""Planning for many channels: the gap on 1,000 unequal ones, and exact planning with symmetry."""
import json

from harness import report, script

MODELS = """
import "channels"
model Spectrum(n = 1000, sensed = 100, H = 50) {
  horizon H
  state idle[1..n] : bool
  query sensed of idle
  for i in 1..n {
    # Multiples of two irrational numbers spread the channels evenly over both ranges.
    let stay = 0.5 + 0.45 * (i * sqrt(2) % 1)
    let recover = 0.05 + 0.4 * (i * sqrt(3) % 1)
    start idle[i] ~ bernoulli(recover / (1 - stay + recover))
    next idle[i] ~ bernoulli(if idle[i] then stay else recover)
    reward queried(idle[i]) and idle[i]
  }
}
fn alike(n, sensed, H) = Channels([0.8 for i in 1..n], [0.2 for i in 1..n], sensed, H)
"""


def solve(what: str, model: str, percent: float) -> None:
    run = script(MODELS + f"print(json(solve({model})))")
    result = json.loads(run.output.splitlines()[-1])
    report(f"{what}, gap", 100 * result["gap"] / result["upper"], "%", at_most=percent)
    report(f"{what}, time to build and solve", run.cpu, "s", at_most=10)


solve("1,000 unequal channels, 100 queried, horizon 50", "Spectrum", 3)
solve("4 unequal channels, 2 queried, horizon 50", "Channels(H = 50)", 1e-7)
solve("12 equal channels, 2 queried, horizon 8", "alike(12, 2, 8)", 1e-7)
