"""Train Stable-Baselines3's PPO on a channel model, and draw it beside psrl and the optimum.

    python3 deep_learner.py [EPISODES]

It needs the package, Gymnasium and Stable-Baselines3, and writes deep_learner.svg.
"""
import sys

import numpy as np
import stable_baselines3 as sb3
from stable_baselines3.common.monitor import Monitor

import posi
import posi.gym

episodes = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
m = posi.model("channels", stay=[0.9, 0.85, 0.8], recover=[0.1, 0.15, 0.2], sensed=1, H=10)
optimum = posi.solve(m).value

# A step of this model is two decisions: the channel to sense, and the one to send on.
env = posi.gym.make(m)
monitor = Monitor(env)
ppo = sb3.PPO("MlpPolicy", monitor, gamma=1, seed=1, device="cpu").learn(episodes * 2 * int(m.horizon))
ppo_means = np.cumsum(monitor.get_episode_rewards()[:episodes]) / np.arange(1, episodes + 1)

psrl = posi.learn(m, posi.psrl(), episodes)

# PPO's network reads only the latest observation, so its policy has an exact value. PPO has no
# masks, and may have learned that an illegal action stands for the first legal one: posi warns of that.
trained = env.policy(posi.pure(lambda observation: ppo.predict(observation, deterministic=True)[0]))
values = {"optimum": optimum, "psrl": optimum - psrl.gap, "PPO": posi.evaluate(m, trained).value,
          "best single channel": psrl.best_fixed, "random": posi.evaluate(m, posi.random()).value}
print(posi.Table({"policy": name, "value": value} for name, value in values.items()))
ppo_regret = episodes * (optimum - ppo_means[-1])
print(f"regret: psrl {psrl.regret:.0f}, PPO {ppo_regret:.0f}")

rows = [{"learner": name, "episode": point.episode, "mean": mean}
        for point in psrl.curve if point.episode >= episodes / 100
        for name, mean in [("optimum", optimum), ("psrl", optimum - point.regret / point.episode),
                           ("PPO", ppo_means[point.episode - 1])]]
posi.plot(rows, "deep_learner.svg", x="episode", y="mean", by="learner", log="x", style="lines",
          ylabel="mean return of the episodes so far")

assert values["PPO"] <= optimum + 1e-9
if episodes >= 10_000:
    assert values["PPO"] > values["best single channel"] and psrl.regret < ppo_regret

# The test suite runs a short version:
# arguments 200
