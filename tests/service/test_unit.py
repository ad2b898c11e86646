"""The shipped unit, as systemd judges it."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.tools import require

SYSTEMD = Path(__file__).parents[2] / "systemd"


@pytest.fixture(params=["alone", "with the drop-in"])
def unit(request, tmp_path):
    if request.param != "alone":
        (tmp_path / "logtopics.service.d").mkdir()
        shutil.copy(SYSTEMD / "root-only-logs.conf", tmp_path / "logtopics.service.d")
    return shutil.copy(SYSTEMD / "logtopics.service", tmp_path)


@pytest.mark.parametrize(
    "check", [["verify", "--recursive-errors=no"], ["security", "--offline=true", "--threshold=20"]]
)
def test_the_unit_is_valid_and_hardened(unit, check):
    command = [require("systemd-analyze"), *check, unit]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_services_user_can_be_created(tmp_path):
    command = [require("systemd-sysusers"), "--dry-run", f"--root={tmp_path}"]
    result = subprocess.run([*command, SYSTEMD / "logtopics.sysusers"], capture_output=True)
    assert b"Creating user 'logtopics'" in result.stderr
