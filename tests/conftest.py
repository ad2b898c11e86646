import pytest

from tests.metrics.exporting import Host


@pytest.fixture
def new_host(tmp_path):
    hosts = []

    def start(**flags):
        hosts.append(Host(tmp_path / f"state{len(hosts)}", **flags))
        return hosts[-1]

    yield start
    for host in hosts:
        host.close()


@pytest.fixture
def host(new_host):
    return new_host()
