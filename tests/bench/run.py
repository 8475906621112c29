"""Run the benchmarks that are named, or all but the long ones, and fail if one fails or misses a target."""
import runpy
import sys
import traceback
from pathlib import Path

from harness import MISSED

FOLDER = Path(__file__).parent
LONG = ["rocks"]


def completes(path: Path) -> bool:
    print(f"== {path.name}", flush=True)
    sys.argv = [str(path)]
    try:
        runpy.run_path(str(path), run_name="__main__")
    except SystemExit as end:
        return not end.code
    except Exception:
        traceback.print_exc()
        return False
    return True


def main(names: list[str]) -> int:
    known = {path.stem.removeprefix("bench_"): path for path in sorted(FOLDER.glob("bench_*.py"))}
    for name in names:
        if name not in known:
            sys.exit(f"there is no benchmark called {name}; there are: {' '.join(known)}")
    names = names or [name for name in known if name not in LONG]
    failed = [name for name in names if not completes(known[name])]
    for line in [f"missed: {what}" for what in MISSED] + [f"failed: {name}" for name in failed]:
        print(line, file=sys.stderr)
    return int(bool(MISSED or failed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
