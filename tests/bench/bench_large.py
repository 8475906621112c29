"""`solve` on models that are too large to list or to search, and the speed of simulation."""
import json
from typing import Any

import bounds
from harness import TOP, Run, have_shared, report, script

SECONDS = 10
MEGABYTES = 1000


def ask(name: str, question: str, *options: str) -> tuple[Any, Run]:
    path = TOP / "tests/bench" / f"{name}.posi"
    run = script(f'import "{path if path.exists() else name}"\nprint(json({question}))', *options)
    return json.loads(run.output.splitlines()[-1]), run


def solve(name: str, model: str, least: float) -> None:
    found, run = ask(name, f"solve({model}, seconds = {SECONDS})")
    report(f"{model}, lower bound by the {found['method']}; the upper is {found['upper']:.4g}",
           found["lower"], at_least=least)
    report(f"{model}, wall time", run.wall, "s", at_most=1.1 * SECONDS)
    report(f"{model}, memory", run.megabytes, "MB", at_most=MEGABYTES)


def earns(name: str, model: str, policy: str, episodes: int) -> float:
    """With three standard errors added, so that a bound above it is above the policy."""
    worth, _ = ask(name, f"evaluate({model}, {policy}, episodes = {episodes})")
    report(f"{model}, {policy}", worth["value"], f"+- {worth['stderr']:.2g}")
    return float(worth["value"] + 3 * worth["stderr"])


solve("beams", "Beams()", 59)

found, run = ask("one_good", "solve(OneGood())")
report("OneGood(), distance from 8.2", max(abs(found[side] - 8.2) for side in ["lower", "upper"]),
       at_most=1e-8)
report("OneGood(), time", run.cpu, "s", at_most=1)

for n in [8, 20, 50]:
    solve("network", f"Network({n})", earns("network", f"Network({n})", "by_hand", 3000))

matching = "Matching(3, 4, H = 20)"
solve("matching", matching, earns("matching", matching, "myopic()", 300000))
solve("rocks15", "rocks15", 21)

if have_shared():
    hallway = bounds.solve("hallway.POMDP", "--seconds", SECONDS)
    report(f"hallway, upper bound; the lower is {hallway.lower:.4g}", hallway.upper, at_most=1.149)

STEPS = 4e6
stepping = f"evaluate(Network(50), random(), episodes = {STEPS / 40:.0f})"
alone, one = ask("network", stepping)
shared, two = ask("network", stepping, "--threads", "2")
if shared != alone:
    raise RuntimeError(f"one thread gave {alone}, and two {shared}")
report("Network(50), a rule in a simulated step", 1e9 * one.cpu / STEPS / 151, "ns")
report("evaluate on two threads, by wall time", one.wall / two.wall, "times as fast")
