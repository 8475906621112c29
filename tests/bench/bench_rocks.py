"""online() on two large RockSample models, beside DESPOT at the same time for a decision.

DESPOT is the program `rock_sample` of its examples. POSI_DECISION sets the seconds for a decision,
up to 0.1. With both programs, each hundredth of a second takes about ten minutes.
"""
import json
import os
import re

from harness import SCRATCH, TOP, measure, peer, report, script

SECONDS = min(float(os.environ.get("POSI_DECISION", 0.02)), 0.1)
EPISODES = 300
MODELS = f"""
import "{TOP}/tests/bench/rocks15.posi"
let places11 = [p + [1, 1] for p in [[0, 3], [0, 7], [1, 8], [2, 4], [3, 3], [3, 8], [4, 3], [5, 8],
                                     [6, 1], [9, 3], [9, 9]]]
let rocks11 = Rocks(size = 11, rocks = places11, first = [1, 6], half_distance = 20, H = inf)
"""


def despot(program: str, name: str, size: int, places: list[list[int]]) -> None:
    """Its map has the north row first, R for the rover and - for a rock."""
    rows = ["".join("-" if [x, y] in places else "R" if [x, y] == [1, size // 2 + 1] else "."
                    for x in range(1, size + 1)) for y in range(size, 0, -1)]
    (SCRATCH / "map").write_text("\n".join([f"size = {size} {size}", *rows, ""]))
    run = measure(program, "-m", "map", "-t", SECONDS, "--runs", EPISODES, "-r", 1, "--silence")
    found = re.search(r"discounted reward \(stderr\) = (\S+) \((\S+)\)", run.output)
    if not found:
        raise RuntimeError(f"DESPOT gave no result:\n{run.output[-2000:]}")
    decisions = len(re.findall(r"Round \d+ Step", run.output))
    report(f"{name}, DESPOT", float(found[1]),
           f"+- {float(found[2]):.2g}, in {run.cpu / decisions:.3f} s a decision with set-up, "
           f"and {run.megabytes:.0f} MB")


def compare(name: str, size: int, places: str, least: float, within_error: bool) -> None:
    run = script(MODELS + f"""
let worth = evaluate({name}, online({name}, seconds = {SECONDS}), episodes = {EPISODES})
let guide = evaluate({name}, online({name}, simulations = 1), episodes = {EPISODES})
print(json([worth, guide, {places}]))""")
    worth, guide, rocks = json.loads(run.output.splitlines()[-1])
    report(f"{name}, online() at {SECONDS} s a decision", worth["value"],
           f"+- {worth['stderr']:.2g}", at_least=least - within_error * worth["stderr"])
    report(f"{name}, its guide alone in the same scenarios", guide["value"])
    report(f"{name}, CPU time for an episode", run.cpu / EPISODES, "s")
    report(f"{name}, memory", run.megabytes, "MB", at_most=1000)
    if program := peer("rock_sample"):
        despot(program, name, size, rocks)


by_hand = json.loads(script(
    MODELS + f"print(json(evaluate(rocks15, by_hand, episodes = {EPISODES})))").output)
report("rocks15, by_hand in the same scenarios", by_hand["value"], f"+- {by_hand['stderr']:.2g}")
compare("rocks15", 15, "places", 21, False)
compare("rocks11", 11, "places11", 21.5, True)
