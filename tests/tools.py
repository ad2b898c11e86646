"""Outside programs that some tests need."""

import os
import shutil

import pytest


def require(program):
    """The program's path. Without it the test is skipped, except in CI, where it fails."""
    folders = [os.environ.get("PATH", ""), "/usr/sbin", "/lib/systemd"]
    path = shutil.which(program, path=os.pathsep.join(folders))
    if path:
        return path
    if os.environ.get("CI"):
        pytest.fail(f"{program} must be installed in CI")
    pytest.skip(f"{program} is not installed")
