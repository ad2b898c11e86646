"""Usage: interpreter.py PREFIX

Copies the Python that runs it to PREFIX, and prints the system's libraries that the copy needs.
"""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

HOME = Path(sys.base_prefix).resolve()
UNUSED = shutil.ignore_patterns(
    *"__pycache__ site-packages sitecustomize.py config-* ensurepip idlelib macholib test".split(),
    *"tkinter turtle* venv _curses* _*test* _tkinter* readline* xx*".split(),
)
# It may have been built to look elsewhere for both.
SITE = """import os, site

os.environ.setdefault("PYTHONTZPATH", "/usr/share/zoneinfo")
site.addsitedir(os.path.join(os.path.dirname(__file__), "site-packages"))
"""


def libraries_of(programs: list[Path]) -> dict[str, Path]:
    listing = subprocess.check_output(["ldd", *programs], text=True)
    found = re.findall(r"(\S+) => (/\S+|not found)", listing)
    return {name: Path(path).resolve() for name, path in found}


def is_system(library: Path) -> bool:
    return library.is_relative_to("/usr/lib") or library.is_relative_to("/lib")


def copy_to(prefix: Path) -> set[str]:
    stdlib, python = Path(sysconfig.get_path("stdlib")), prefix / "bin/python"
    copy = Path(shutil.copytree(stdlib, prefix / "lib" / stdlib.name, ignore=UNUSED))
    (copy / "sitecustomize.py").write_text(SITE)
    python.parent.mkdir()
    shutil.copyfile(sys.executable, python).chmod(0o755)
    modules = [module.relative_to(copy) for module in copy.rglob("*.so")]
    needed = libraries_of([Path(sys.executable).resolve(), *(stdlib / m for m in modules)])
    for name, library in needed.items():
        if library.is_relative_to(HOME) and not is_system(library):
            shutil.copy(library, prefix / "lib" / name)
    needed = libraries_of([python, *(copy / module for module in modules)])
    outside = {name: path for name, path in needed.items() if not path.is_relative_to(prefix)}
    if fixed := [name for name, path in outside.items() if not is_system(path)]:
        sys.exit(
            f"{sys.executable} cannot be moved, since it looks for {fixed[0]} in a fixed place. "
            "Name a Python of conda-forge or uv: make deb PYTHON=/path/to/python"
        )
    return set(outside)


if __name__ == "__main__":
    print(*sorted(copy_to(Path(sys.argv[1]).resolve())), sep="\n")
