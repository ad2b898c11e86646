import pytest

from tests.sources.tailing import Tail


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
