"""Build the package's wheel with posi's own configure and make: a backend as in PEP 517."""
import base64
import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[3]
VERSION = re.findall(r"AC_INIT\(\[posi\], \[(.*?)\]", (TOP / "configure.ac").read_text())[0]
# Python's stable interface, as core/core.h asks for it.
TAG = "cp311-abi3-" + re.sub(r"[-.]", "_", sysconfig.get_platform())

METADATA = f"""Metadata-Version: 2.1
Name: posi
Version: {VERSION}
Summary: Check, solve and learn POMDPs with partial state queries
License: GPL-3.0-or-later
Requires-Python: >=3.11
Provides-Extra: gym
Requires-Dist: gymnasium>=1.0; extra == "gym"
Provides-Extra: numpy
Requires-Dist: numpy; extra == "numpy"
"""
WHEEL = f"""Wheel-Version: 1.0
Generator: posi
Root-Is-Purelib: false
Tag: {TAG}
"""


def run(folder: Path, *command: str) -> None:
    try:
        subprocess.run(command, cwd=folder, check=True)
    except (OSError, subprocess.CalledProcessError) as failure:
        sys.exit(f"posi could not be built: {failure}\nIt needs a C compiler, make, Flex, Bison, GSL, GLib, "
                 "Jansson, libcsv and Python's headers; from git, also Autoconf, Automake and Libtool.\n"
                 "On Debian or Ubuntu, `./bootstrap packages python3-dev` in its sources installs them.")


def configure(scratch: Path) -> Path:
    """In a copy, which leaves the sources as they are, even if they have been configured."""
    source, build = scratch / "source", scratch / "build"
    shutil.copytree(TOP, source, ignore=shutil.ignore_patterns(
        ".git", ".build", ".libs", ".deps", "config.status", "config.h", "*.o", "*.lo", "*.la"))
    build.mkdir()
    if not (source / "configure").exists():
        run(source, "autoreconf", "-fi")
    run(build, "../source/configure", "--quiet", "--disable-dependency-tracking", "--with-python",
        "--without-mpi", "--without-readline", f"PYTHON={sys.executable}",
        f"CFLAGS={os.environ.get('CFLAGS', '-O2')}")
    return build


def record_line(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(contents)}\n"


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: Any = None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        build = configure(Path(scratch))
        run(build, "make", "-s", f"-j{os.cpu_count() or 1}", "python-package")
        files = {f"posi/{path.name}": path.read_bytes() for path in sorted(build.glob("python/posi/*.*"))}
    files |= {f"posi/models/{path.name}": path.read_bytes() for path in sorted(TOP.glob("models/*.posi"))}
    info = f"posi-{VERSION}.dist-info"
    files |= {f"{info}/METADATA": METADATA.encode(), f"{info}/WHEEL": WHEEL.encode(),
              f"{info}/COPYING": (TOP / "COPYING").read_bytes()}
    record = "".join(record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    name = f"posi-{VERSION}-{TAG}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, contents in {**files, f"{info}/RECORD": record.encode()}.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return name


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Any = None) -> str:
    """So that pip need not build in order to learn the requirements."""
    info = Path(metadata_directory, f"posi-{VERSION}.dist-info")
    info.mkdir()
    (info / "METADATA").write_text(METADATA)
    (info / "WHEEL").write_text(WHEEL)
    return info.name


def build_sdist(sdist_directory: str, config_settings: Any = None) -> str:
    """The release's tarball is one."""
    name = f"posi-{VERSION}.tar.gz"
    with tempfile.TemporaryDirectory() as scratch:
        build = configure(Path(scratch))
        run(build, "make", "-s", "dist")
        shutil.copy(build / name, sdist_directory)
    return name
