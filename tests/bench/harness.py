"""What the benchmarks share: running a command, and reporting a figure beside its target.

Each bench_NAME.py is a program, which run.py runs. POSI names the command and POSI_BENCH_BIN the
folder of the benchmarks' own C programs. Times are CPU seconds unless a benchmark says otherwise.
"""
import math
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Optional, Union

TOP = Path(__file__).resolve().parents[2]
POSI = str(Path(os.environ["POSI"]).resolve())
BIN = Path(os.environ.get("POSI_BENCH_BIN", Path(POSI).parent / "bench")).resolve()
SHARED = Path(os.environ.get("POSI_SHARED", TOP.parent / "shared"))
CORPUS = SHARED / "corpus"
ENV = {**os.environ, "POSI_PATH": f"{TOP}/tests/conformance:{TOP}/models",
       "OPENBLAS_NUM_THREADS": "1"}
_scratch = tempfile.TemporaryDirectory(prefix="posi-bench-")
SCRATCH = Path(_scratch.name)
Argument = Union[str, float, Path]
MISSED: list[str] = []


@dataclass
class Run:
    output: str
    cpu: float
    wall: float
    megabytes: float


def measure(*command: Argument, repeat: int = 1, check: bool = True) -> Run:
    """Run a command in the scratch folder, and return the quickest of `repeat` runs."""
    runs = []
    peak = SCRATCH / "peak"
    for _ in range(repeat):
        # A child of this process would inherit its peak memory, so GNU time measures that.
        timed = ["time", "-f", "%M", "-o", str(peak), *map(str, command)]
        began = time.monotonic()
        with subprocess.Popen(timed, cwd=SCRATCH, env=ENV, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, errors="replace") as child:
            assert child.stdout is not None
            output = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
        if check and status != 0:
            raise RuntimeError(f"{command} failed:\n{output[-2000:]}")
        runs.append(Run(output, usage.ru_utime + usage.ru_stime, time.monotonic() - began,
                        int(peak.read_text().split()[-1]) / 1024))
    return min(runs, key=lambda run: run.cpu)


def script(code: str, *options: Argument, repeat: int = 1) -> Run:
    """Run posi code, on one thread unless the options say otherwise."""
    threads = [] if "--threads" in options else ["--threads", "1"]
    return measure(POSI, "-e", code, *threads, *options, repeat=repeat)


def peer(name: str) -> Optional[str]:
    """Find a peer on PATH, or say that its comparison is left out."""
    path = shutil.which(name)
    if path is None:
        print(f"skipped  {name} is not on PATH")
    return path


def have_shared() -> bool:
    if not SHARED.is_dir():
        print("skipped  no public files: set POSI_SHARED")
    return SHARED.is_dir()


def geometric_mean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs))


def report(what: str, value: float, unit: str = "", *, at_most: Optional[float] = None,
           at_least: Optional[float] = None) -> None:
    """Print one figure, and whether it meets its target if it has one."""
    targets = [(f"  (at most {at_most:.4g})", value <= at_most)] if at_most is not None else []
    targets += [(f"  (at least {at_least:.4g})", value >= at_least)] if at_least is not None else []
    verdict = "" if not targets else "met" if all(met for _, met in targets) else "MISSED"
    print(f"{verdict:8} {what}: {value:.4g} {unit}".rstrip() + "".join(text for text, _ in targets),
          flush=True)
    if verdict == "MISSED":
        MISSED.append(what)
