"""The run loop: its cost beside a loop written for one model, its memory, and its threads.

Each time is of a whole command, which first finds the optimum, once and on one thread.
"""
import os

from harness import BIN, POSI, Run, measure, report, script

EPISODES = 5_000_000


def harvest(episodes: int, runs: int = 1, threads: int = 1, repeat: int = 1) -> Run:
    """Run OIPOL on Harvest; the output ends with the mean value of its policies."""
    return script(f'import "harvest"\nlet r = learn(Harvest, oipol(), {episodes}, runs = {runs})\n'
                  "print(r.best_fixed - r.regret_fixed / r.episodes)",
                  "--threads", threads, repeat=repeat)


def main() -> None:
    report("finding the optimum of Harvest", harvest(1, repeat=2).cpu, "s")
    loop = measure(BIN / "harvest_loop", EPISODES, repeat=4)
    own = harvest(EPISODES, repeat=4)
    # The same algorithm on other random numbers: a larger difference means other work.
    if abs(float(own.output.split()[-1]) - float(loop.output)) > 0.01:
        raise RuntimeError(f"mean returns differ: {own.output} and {loop.output}")
    report("Harvest in a C loop", EPISODES / loop.cpu / 1e6, "million episodes/s")
    report("learn(Harvest, oipol())", EPISODES / own.cpu / 1e6, "million episodes/s")
    report("time per episode over the loop's", own.cpu / loop.cpu, at_most=2)

    short = harvest(10**5)
    report("memory at 10^5 episodes", short.megabytes, "MB")
    report("memory added by 10^7 episodes", harvest(10**7).megabytes - short.megabytes, "MB", at_most=1)

    if len(os.sched_getaffinity(0)) < 2:
        print("skipped  threads need two processors")
    else:
        for episodes, target in (200_000, None), (2_000_000, 1.7):
            one, two = (harvest(episodes, 8, threads).wall for threads in (1, 2))
            report(f"eight runs of {episodes:,} episodes, two threads over one, wall time",
                   one / two, "times", at_least=target)

    report("start-up without a launcher",
           1000 * measure(POSI, "-e", "let x = 1", repeat=20).cpu, "ms")


if __name__ == "__main__":
    main()
