import pytest

from tests.queries.asking import SAMPLE, run, stamped, write_log
from tests.report.browser import Browser
from tests.tools import require


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    require("chromium")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert not chromium.problems


def _report_on(folder, log):
    run("scan", log, "--state", folder)
    run("report", "--state", folder, "--output", folder / "report.html")
    return folder


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The sample's state, with its report."""
    return _report_on(tmp_path_factory.mktemp("sample"), SAMPLE)


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """Two programs on two hosts share an error. In the fourth hour, one backend times out."""
    lines = [
        (n, f"request served by backend pool in {n % 50} ms", "proxy", "web1") for n in range(300)
    ]
    lines += [(n, "error: lost the lease", "cart", "web1") for n in range(0, 190, 10)]
    lines += [(n, "error: lost the lease", "stock", "web2") for n in range(0, 70, 10)]
    lines += [(n, "stock level checked", "stock", "web2") for n in range(0, 300, 3)]
    timeout = "error: upstream 10.0.0.{}:80 timed out".format
    lines += [(n, timeout(n // 4 % 3), "proxy", "web1") for n in range(0, 300, 4)]
    lines += [(240 + n / 30, timeout(2), "proxy", "web1") for n in range(300)]
    lines += [(0, f"[{name}]", "noise", "web1") for name in range(500)]
    folder = tmp_path_factory.mktemp("shop")
    return _report_on(
        folder, write_log(folder / "app.log", (stamped(*line) for line in sorted(lines)))
    )


@pytest.fixture
def page(browser, sample):
    browser.open(sample / "report.html")
    return browser
