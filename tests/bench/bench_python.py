"""The Python package: steps through Gymnasium's interface, beside gym-pomdps; and calls.

It runs in POSI_PYTHON, which needs Gymnasium. The peer is used if that Python has it.
"""
import os
import subprocess
from pathlib import Path

from harness import ENV, POSI, TOP, report

PYTHON = os.environ.get("POSI_PYTHON", "python3")
PRELUDE = """
import time
import numpy as np
import posi

def best_rate(work):
    rates = []
    for _ in range(3):
        began = time.process_time()
        rates.append(work() / (time.process_time() - began))
    print(max(rates))
"""
# Random actions, and episodes of the library's five steps. The resets are in the time.
SINGLE = """
env = %s
actions = np.random.default_rng(1).integers(3, size=(40_000, 5)).tolist()
def work():
    for episode in actions:
        env.reset()
        for action in episode:
            env.step(action)
    return 5 * len(actions)
best_rate(work)
"""
# A copy's step that only resets it is not counted.
VECTOR = """
import posi.gym
many = posi.gym.make_vec(%s, 256)
many.reset(seed=1)
actions = np.random.default_rng(1).integers(many.single_action_space.n, size=(%d, 256))
def work():
    return sum(256 - np.count_nonzero(many.step(row)[2]) for row in actions)
best_rate(work)
"""
POLICY = """
m = posi.model("channels", sensed=1, H=100)
policy = posi.policy(query=lambda view: 1 if view.last is None else view.last.c % 4 + 1)
best_rate(lambda: posi.evaluate(m, policy, episodes=1000) and 100_000)
"""


def python(code: str) -> "subprocess.CompletedProcess[str]":
    path = os.pathsep.join([str(Path(POSI).parent / "python"), ENV.get("PYTHONPATH", "")])
    env = {**ENV, "PYTHONPATH": path, "POSI_PATH": str(TOP / "models")}
    return subprocess.run([PYTHON, "-c", code], env=env, capture_output=True, text=True)


def has(module: str) -> bool:
    found = python(f"import {module}").returncode == 0
    if not found:
        print(f"skipped  {PYTHON} cannot import {module}")
    return found


def rate(code: str) -> float:
    done = python(PRELUDE + code)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return float(done.stdout)


if has("posi, numpy"):
    report("a Python function as a policy, in evaluate", rate(POLICY), "steps/s")
if has("posi.gym"):
    ours = rate("import posi.gym" + SINGLE % 'posi.gym.make("tiger")')
    report("Tiger through make", ours, "steps/s", at_least=3e5)
    if has("gym_pomdps"):
        theirs = rate("import gym, gym_pomdps" + SINGLE % 'gym.make("POMDP-tiger-continuing-v0").unwrapped')
        report("Tiger through gym-pomdps", theirs, "steps/s")
        report("make over gym-pomdps", ours / theirs, "times")
    report("Tiger through make_vec, 256 copies", rate(VECTOR % ('"tiger"', 12_000)), "steps/s", at_least=5e6)
    report("100 channels through make_vec, 256 copies",
           rate(VECTOR % ('posi.model("channels", stay=[0.9] * 100, recover=[0.2] * 100, sensed=1, H=50)',
                          1010)), "steps/s")
