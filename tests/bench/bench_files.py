"""Loading public model files beside pomdp-solve, and reading and writing a long table."""
from harness import CORPUS, SCRATCH, geometric_mean, have_shared, measure, peer, report, script

LARGE = 400_000  # bytes


def beside_pomdp_solve(solver: str) -> None:
    """Each time is a whole process. pomdp-solve has no option to only load a model, but it lacks
    the method mcgs, and says so straight after loading."""
    ratios = []
    for path in sorted(CORPUS.iterdir()):
        if path.suffix.lower() != ".pomdp" or path.stat().st_size < LARGE:
            continue
        ours = script(f'load("{path}", horizon = 1)', repeat=5)
        theirs = measure(solver, "-pomdp", path, "-o", "out", "-method", "mcgs", repeat=3,
                         check=False)
        assert "Initializing POMDP ... done" in theirs.output and "not yet avail" in theirs.output
        ratios.append(theirs.cpu / ours.cpu)
        report(f"{path.name}: {ours.cpu:.3f} s against {theirs.cpu:.3f} s", ratios[-1], "x")
    report(f"loading the {len(ratios)} .pomdp files over 400 kB, against pomdp-solve",
           geometric_mean(ratios), "x", at_least=3)


if have_shared():
    found = peer("pomdp-solve")
    if found:
        beside_pomdp_solve(found)
    rocks = script(f'load("{CORPUS}/RockSample_11_11.pomdpx")', repeat=3)
    report("RockSample_11_11.pomdpx, time to load", rocks.cpu, "s", at_most=1)
    report("RockSample_11_11.pomdpx, memory", rocks.megabytes, "MB", at_most=100)

with open(SCRATCH / "long.csv", "w", encoding="utf-8") as table:
    table.write("episode,step,ch[1],ch[2],reward\n")
    table.writelines(f"{i // 10 + 1},{i % 10 + 1},idle,,{i % 997 / 8}\n" for i in range(10 ** 6))
read = script('read_csv("long.csv")')
report("read_csv, a million rows of five cells", read.cpu, "s")
report("the same, memory", read.megabytes, "MB")
