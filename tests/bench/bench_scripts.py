"""The interpreter beside CPython, on the same small programs; and what recording saves a family."""
from typing import NamedTuple, Optional

from harness import POSI, geometric_mean, measure, peer, report, script

REPEAT = 5


class Program(NamedTuple):
    """Both texts leave the same number in `result`. Unless `top`, each is a function's body."""
    name: str
    posi: str
    python: str
    top: bool = False


WHILE = ("""let i = 0; let result = 0
while i < 3e6 { result = result + i * 2 - i / 4; i = i + 1 }""", """i = 0; result = 0
while i < 3000000: result = result + i * 2 - i / 4; i = i + 1""")
FOR = ("""let result = 0
for i in 1..3e6 { if i % 3 == 0 and i > 5 { result = result + i } else { result = result - 1 } }
""", """result = 0
for i in range(1, 3000001):
    if i % 3 == 0 and i > 5: result += i
    else: result -= 1""")
PROGRAMS = [
    Program("while, at the top level", *WHILE, top=True),
    Program("while", *WHILE),
    Program("for and if, at the top level", *FOR, top=True),
    Program("for and if", *FOR),
    Program("powers and signs", """let result = 0
for i in 1..2e6 { let x = i / 1e6; result = result + x^2 * -x + (if not x > 1 then 1 else 0.5) }
""", """result = 0
for i in range(1, 2000001): x = i / 1e6; result += x**2 * -x + (1 if not x > 1 else 0.5)"""),
    Program("recursion", """fn fib(n) = if n < 2 then n else fib(n - 1) + fib(n - 2)
let result = fib(31)""", """def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
result = fib(31)""", top=True),
    Program("calls with statements", """fn gap(a, b) { if a > b { return a - b }; return b - a }
let result = 0
for i in 1..3e6 { result = gap(result, i) }""", """def gap(a, b):
    if a > b: return a - b
    return b - a
result = 0
for i in range(1, 3000001): result = gap(result, i)"""),
    Program("named and default arguments", """fn mix(a, b = 1, rate = 0.5) = a + rate * (b - a)
let result = 0
for i in 1..1e6 { result = mix(mix(result, i), rate = 0.25) }
""", """def mix(a, b=1, rate=0.5): return a + rate * (b - a)
result = 0
for i in range(1, 1000001): result = mix(mix(result, i), rate=0.25)"""),
    Program("closures", """fn adder(n) = fn(x) = x + n
let result = 0
for i in 1..1e6 { let add = adder(i); result = add(add(result)) }
""", """def adder(n): return lambda x: x + n
result = 0
for i in range(1, 1000001): add = adder(i); result = add(add(result))"""),
    Program("a sieve", """let n = 2e6; let prime = repeat(true, n); let result = 0
for i in 2..n { if prime[i] { result = result + 1; let j = 2 * i
  while j <= n { prime[j] = false; j = j + i } } }
""", """n = 2000000; prime = [True] * (n + 1); result = 0
for i in range(2, n + 1):
    if prime[i]:
        result += 1; j = 2 * i
        while j <= n: prime[j] = False; j += i"""),
    Program("bubble sort", """let n = 2000; let xs = [i * 7919 % 1009 for i in 1..n]
for i in 1..n { for j in 1..n - i {
  if xs[j] > xs[j + 1] { let larger = xs[j]; xs[j] = xs[j + 1]; xs[j + 1] = larger } } }
let result = xs[700]""", """n = 2000; xs = [i * 7919 % 1009 for i in range(1, n + 1)]
for i in range(1, n + 1):
    for j in range(n - i):
        if xs[j] > xs[j + 1]: larger = xs[j]; xs[j] = xs[j + 1]; xs[j + 1] = larger
result = xs[699]"""),
    Program("a matrix product by loops", """let n = 150; let C = repeat(repeat(0, n), n)
let A = [[i / j for j in 1..n] for i in 1..n]
for i in 1..n { for j in 1..n { for k in 1..n { C[i, j] = C[i, j] + A[i, k] * A[k, j] } } }
let result = C[n, n]""", """n = 150; C = [[0.0] * n for _ in range(n)]
A = [[i / j for j in range(1, n + 1)] for i in range(1, n + 1)]
for i in range(n):
    for j in range(n):
        for k in range(n): C[i][j] += A[i][k] * A[k][j]
result = C[-1][-1]"""),
    Program("appending", """let result = 0
for round in 1..3000 { let xs = []; for i in 1..1000 { xs = concat(xs, [i]) }
  result = result + len(xs) }""", """result = 0
for round in range(3000):
    xs = []
    for i in range(1, 1001): xs.append(i)
    result += len(xs)"""),
    Program("short lists", """let pair = [0, 1]
for i in 1..3e6 { pair = [pair[2], (pair[1] + pair[2]) % 1000] }
let result = pair[1]""", """pair = [0, 1]
for i in range(3000000): pair = [pair[1], (pair[0] + pair[1]) % 1000]
result = pair[0]"""),
    Program("record fields", """let r = {count = 0, total = 0, mean = 0}
for i in 1..2e6 { r.count = r.count + 1; r.total = r.total + i; r.mean = r.total / r.count }
let result = r.mean""", """class Tally:
    def __init__(self): self.count = 0; self.total = 0; self.mean = 0
r = Tally()
for i in range(1, 2000001): r.count += 1; r.total += i; r.mean = r.total / r.count
result = r.mean"""),
    Program("new records", """let r = {x = 0, y = 1}
for i in 1..2e6 { r = {x = r.y, y = r.x + 1} }
let result = r.x""", """r = {"x": 0, "y": 1}
for i in range(2000000): r = {"x": r["y"], "y": r["x"] + 1}
result = r["x"]"""),
    Program("strings as keys", """let names = [format("key {}", i) for i in 1..40]; let seen = {}
for name in names { seen[name] = 0 }
for i in 1..60000 { for name in names { if name != "key 7" { seen[name] = seen[name] + 1 } } }
let result = sum(values(seen))""", """names = [f"key {i}" for i in range(1, 41)]; seen = {}
for name in names: seen[name] = 0
for i in range(60000):
    for name in names:
        if name != "key 7": seen[name] += 1
result = sum(seen.values())"""),
    Program("comprehensions", """let xs = [i / 7 for i in 1..100]; let result = 0
for i in 1..30000 { result = result + sum([x * x for x in xs]) + len([x for x in xs if x > 7]) }
""", """xs = [i / 7 for i in range(1, 101)]; result = 0
for i in range(30000): result += sum([x * x for x in xs]) + len([x for x in xs if x > 7])"""),
    Program("len, abs and sqrt", """let xs = [1, 2, 3]; let result = 0
for i in 1..2e6 { result = result + len(xs) + abs(5 - i) + sqrt(i) }""", """from math import sqrt
xs = [1, 2, 3]; result = 0
for i in range(1, 2000001): result = result + len(xs) + abs(5 - i) + sqrt(i)"""),
    Program("min, max, floor and log", """let result = 0
for i in 1..1e6 { result = max(result, min(i, 500)) + floor(log(i)) }
""", """from math import floor, log
result = 0
for i in range(1, 1000001): result = max(result, min(i, 500)) + floor(log(i))"""),
    Program("a learner's tables", """let Q = repeat(repeat(0, 4), 10); let N = Q
let s = 1; let luck = 1
for t in 1..300000 {
  let a = argmax([Q[s, b] + sqrt(2 * log(t) / (N[s, b] + 1)) for b in 1..4])
  luck = luck * 16807 % 2147483647
  let after = (s + a + luck) % 10 + 1
  N[s, a] = N[s, a] + 1
  Q[s, a] = Q[s, a] + ((after == a) + 0.9 * max(Q[after]) - Q[s, a]) / N[s, a]
  s = after
}
let result = sum(Q[1])""", """from math import log, sqrt
Q = [[0] * 4 for _ in range(10)]; N = [[0] * 4 for _ in range(10)]; s = 0; luck = 1
for t in range(1, 300001):
    scores = [Q[s][b] + sqrt(2 * log(t) / (N[s][b] + 1)) for b in range(4)]
    a = scores.index(max(scores))
    luck = luck * 16807 % 2147483647
    after = (s + a + 2 + luck) % 10
    N[s][a] += 1
    Q[s][a] += ((after == a) + 0.9 * max(Q[after]) - Q[s][a]) / N[s][a]
    s = after
result = sum(Q[0])"""),
]
# These spend their time in the library, and have no target.
LIBRARY = [
    Program("slices", """let xs = [i for i in 1..50]; let result = 0
for i in 1..1e6 { result = result + len(xs[5..30]) }""", """xs = list(range(50)); result = 0
for i in range(1000000): result += len(xs[4:30])"""),
    Program("format", """let result = 0
for i in 1..500000 { result = result + len(format("a{}", i)) }""", """result = 0
for i in range(1, 500001): result += len("a{}".format(i))"""),
    Program("adding to a string", """let result = 0
for i in 1..50000 { let s = ""; for j in 1..50 { s = concat(s, "ab") }; result = result + len(s) }
""", """result = 0
for i in range(50000):
    s = ""
    for j in range(50): s += "ab"
    result += len(s)"""),
]
# A function that draws is run for every member, so `drawn` leaves only the interpreter's way.
FAMILY = """import "fading"
fn member(accuracy, interference, drawn) {{
  if drawn {{ draw(bernoulli(1)) }}
  return Fading(3, accuracy, interference)
}}
let class = family(member, accuracy = between(0.5, 1), interference = between(0, 1),
                   drawn = {drawn})
print(json({work}))
"""
FAMILY_WORK = {"fit": "fit(class, simulate(Fading, random(), episodes = 200)).parameters",
               "psrl": "learn(Fading, psrl(class), episodes = 500).curve"}


def commands(program: Program, python: str) -> list[list[str]]:
    ours, theirs = program.posi + "\nprint(json(result))", program.python + "\nprint(result)"
    if not program.top:
        ours = f"fn main() {{\n{ours}\n}}\nmain()"
        theirs = "def main():\n    " + theirs.replace("\n", "\n    ") + "\nmain()"
    return [[POSI, "--threads", "1", "-e", ours], [python, "-c", theirs]]


def seconds(program: Program, python: str) -> list[float]:
    """The least times of posi and of Python, which take turns so that both meet the same noise."""
    turns = [[measure(*command) for command in commands(program, python)] for _ in range(REPEAT)]
    ours, theirs = (float(run.output) for run in turns[0])
    if abs(ours - theirs) > 1e-9 * abs(theirs):
        raise RuntimeError(f"{program.name}: posi gives {ours} and Python {theirs}")
    return [min(run.cpu for run in runs) for runs in zip(*turns)]


def beside_cpython(python: str) -> None:
    print(f"         beside {measure(python, '--version').output.strip()}, without start-up")
    idle = seconds(Program("nothing", "let result = 0", "result = 0"), python)

    def ratio(program: Program, target: Optional[float]) -> float:
        ours, theirs = (busy - start for busy, start in zip(seconds(program, python), idle))
        report(f"{program.name}, {ours:.3f} s over CPython's", ours / theirs, at_most=target)
        return ours / theirs

    report("geometric mean", geometric_mean(ratio(program, 1) for program in PROGRAMS), at_most=1)
    for program in LIBRARY:
        ratio(program, None)


def main() -> None:
    python = peer("python3")
    if python is not None:
        beside_cpython(python)
    for name, work in FAMILY_WORK.items():
        recorded, plain = (script(FAMILY.format(drawn=drawn, work=work), repeat=3)
                           for drawn in ("false", "true"))
        if recorded.output != plain.output:
            raise RuntimeError(f"{name} gives {recorded.output} by a recording, but {plain.output}")
        report(f"{name} over a family, {recorded.cpu:.2f} s: times as fast as without a recording",
               plain.cpu / recorded.cpu, at_least=1.2)


if __name__ == "__main__":
    main()
