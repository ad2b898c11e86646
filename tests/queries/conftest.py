import pytest

from tests.queries.asking import SAMPLE, run


@pytest.fixture(scope="session")
def sample_state(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    run("scan", SAMPLE, "--state", folder)
    return folder


@pytest.fixture
def sample(sample_state):
    return f"--state={sample_state}"
