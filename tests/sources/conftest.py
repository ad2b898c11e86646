import os
import tempfile
from pathlib import Path

import pytest

from tests.sources.tailing import Tail

NOBODY = 65534


@pytest.fixture
def user_folder():
    """Permissions mean nothing to root, so root runs the test as another user."""
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, user or NOBODY, -1)
        os.seteuid(user or NOBODY)
        yield Path(folder)
        os.seteuid(user)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "app.log"


@pytest.fixture
def follow():
    tails = []

    def follow(*patterns, **settings):
        tails.append(Tail(*patterns, **settings))
        return tails[-1]

    yield follow
    for tail in tails:
        tail.kill()
