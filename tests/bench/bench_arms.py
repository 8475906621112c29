"""Arms of several variables: four systems at full size, and what ten times the arms cost."""
import json
from typing import Any, Optional

from harness import TOP, Run, report, script

MODELS = f"""
import "age"
import "workshop"
import "{TOP}/tests/bench/detectors.posi"
import "{TOP}/tests/bench/queues.posi"
""" + """
# Multiples of two irrational numbers spread the links evenly over both ranges.
fn sensors(n) = Age(stay = [0.7 + 0.25 * (i * sqrt(2) % 1) for i in 1..n],
                    recover = [0.2 + 0.2 * (i * sqrt(3) % 1) for i in 1..n],
                    polled = n / 10, oldest = 40, H = inf)
"""


def ask(question: str) -> tuple[Any, Run]:
    run = script(MODELS + f"print(json({question}))")
    return json.loads(run.output.splitlines()[-1]), run


def solve(what: str, model: str, percent: float) -> Run:
    found, run = ask(f"solve({model})")
    report(f"{what}, gap", 100 * found["gap"] / abs(found["upper"]), "%", at_most=percent)
    report(f"{what}, time to build and solve", run.cpu, "s", at_most=10)
    return run


def grow(what: str, few: Run, many: Run, most: Optional[float] = 15) -> None:
    report(f"{what}, time", many.cpu / few.cpu, f"times {few.cpu:.2g} s", at_most=most)
    report(f"{what}, memory", many.megabytes / few.megabytes, f"times {few.megabytes:.0f} MB",
           at_most=most)


ages = solve("1,000 unequal sensors, 100 polled, ages to 40, long run", "sensors(1000)", 0.5)
machines = solve("1,000 machines, 50 crews, long run", "Workshop(n = 1000, crews = 50)", 1)
detectors = solve("30 channels, 5 sensed with errors", "Detectors", 2)

queues, run = ask("solve(Queues)")
weighted, _ = ask("evaluate(Queues, max_weight, episodes = 2000)")
report("8 queues, mean backlog at most", -queues["lower"] / 200, at_most=8.5)
report("8 queues, mean backlog of any policy at least", -queues["upper"] / 200)
report("8 queues, mean backlog of max-weight", -weighted["value"] / 200)
report("8 queues, time to build and solve", run.cpu, "s", at_most=10)

grow("1,000 sensors over 100", ask("solve(sensors(100))")[1], ages)
grow("10,000 sensors over 1,000", ages, ask("solve(sensors(10_000))")[1])
grow("1,000 machines and 50 crews over 100 and 5", ask("solve(Workshop(100, 5))")[1], machines)
grow("10,000 machines over 1,000, with 50 crews", machines, ask("solve(Workshop(10_000, 50))")[1])
grow("300 channels over 30", detectors, ask("solve(Detectors(300, 50))")[1])
# Here the allow's diagram grows a hundredfold, which doc/performance.md gives as a known limit.
grow("5,000 machines and 250 crews over 500 and 25", ask("solve(Workshop(500, 25))")[1],
     ask("solve(Workshop(5000, 250))")[1], None)
