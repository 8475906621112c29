"""Building models whose joint state is far too large to list."""
from harness import report, script

for module, call in [("wide", "Wide(n = 1000)"), ("lock", "Lock(d = 30)")]:
    run = script(f'import "{module}"\nlet m = {call}', repeat=3)
    report(f"building {call}", run.cpu, "s", at_most=1)
