"""Jobs whose cost must grow in proportion to their size."""
from harness import POSI, TOP, measure, report

GROWTH = TOP / "tests/faults/growth.posi"
# Each smaller size takes long enough that starting the program hides nothing. The larger
# ones are still answered exactly, so that no limit on the work hides anything either.
SIZES = {"learner": 20_000, "function": 300_000, "choice": 300_000, "string": 300_000,
         "solve": 20_000, "myopic": 20_000, "draw": 50_000}
VARIANTS = {
    "a field through a function": """fn note(r, x) = {seen = concat(r.seen, [x]), last = x}
        let r = {seen = []}; for i in 1..n { r = note(r, i) }""",
    "a string through a function": """fn say(text) = concat(text, "word", " ")
        let text = ""; for i in 1..n { text = say(text) }""",
    "prob(d, v)": "let d = weighted(1..n, 1..n); for i in 1..n { prob(d, i) }",
    "draw(d)": "let d = weighted(1..n, 1..n); for i in 1..n { draw(d) }"}


def compare(what: str, size: int, *arguments: str) -> None:
    small, large = (measure(POSI, *arguments, "--set", f"n={n}", "--threads", 1, repeat=3).cpu
                    for n in (size, 10 * size))
    report(f"{what}, {small:.2g} s at n = {size}: cost of ten times n", large / small, "times",
           at_most=15)


for job, size in SIZES.items():
    compare(job, size, "run", str(GROWTH), "--set", f'job="{job}"')
for name, code in VARIANTS.items():
    compare(name, 200_000, "-e", f"param n = 0\n{code}")
