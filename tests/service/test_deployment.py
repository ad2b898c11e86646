"""The files that install the service. `make lint-deb` and `make test-systemd` go further."""

import os
import subprocess
import sys
import tomllib
import urllib.error
import urllib.request
from pathlib import Path

import kubernetes_validate
import pytest
import yaml
from packaging.requirements import Requirement

from logtopics.metrics.server import Server
from logtopics.settings import MetricSettings
from tests.daemon import Daemon, append

ROOT = Path(__file__).parents[2]
KUBERNETES = ROOT / "deploy/kubernetes"
NAMESPACE, CONFIG_MAP, DAEMON_SET = yaml.safe_load_all((KUBERNETES / "logtopics.yml").read_text())


def status_of(port, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://127.0.0.1:{port}{path}", timeout=20) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


def test_every_dependency_is_pinned_within_its_range():
    lines = (ROOT / "deploy/requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for wanted in map(Requirement, project["dependencies"]):
        own = [pin for pin in pins if pin.name == wanted.name.replace(".", "-")]
        versions = [str(pin.specifier).removeprefix("==") for pin in own]
        assert versions and all(map(wanted.specifier.contains, versions)), f"make pin: {wanted}"


def test_the_installer_says_how_to_get_a_python(tmp_path):
    old = tmp_path / "python3"
    posing = "import sys; sys.version_info = (3, 14, 8); exec(sys.argv[-1])"
    old.write_text(f'#!/bin/sh\nexec {sys.executable} -c "{posing}" "$@"\n')
    old.chmod(0o755)
    env = os.environ | {"PYTHON": str(old), "DESTDIR": str(tmp_path / "root")}
    result = subprocess.run(ROOT / "systemd/install.sh", env=env, capture_output=True, text=True)
    assert result.returncode == 1 and "python=3.15" in result.stderr
    assert not (tmp_path / "root").exists()


def test_the_package_s_python_runs_where_it_is_copied_to(tmp_path):
    copying = [sys._base_executable, ROOT / "deploy/debian/interpreter.py", tmp_path / "first"]
    result = subprocess.run(copying, capture_output=True, text=True)
    if "cannot be moved" in result.stderr and not os.environ.get("CI"):
        pytest.skip(result.stderr)
    moved = (tmp_path / "first").rename(tmp_path / "second")
    code = "import compression.zstd, sqlite3, sys, zoneinfo; print(*sys.path, *zoneinfo.TZPATH)"
    *paths, zones = subprocess.check_output([moved / "bin/python", "-Ic", code], text=True).split()
    assert all(Path(path).is_relative_to(moved) for path in paths)
    assert zones == "/usr/share/zoneinfo"


def test_the_manifests_fit_the_schema_of_the_api():
    version = kubernetes_validate.utils.latest_version()
    for manifest in (NAMESPACE, CONFIG_MAP, DAEMON_SET):
        assert kubernetes_validate.validate(manifest, version, strict=True)
    misspelt = DAEMON_SET | {"spec": DAEMON_SET["spec"] | {"updateStrategie": {}}}
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(misspelt, version, strict=True)


def test_the_pods_settings_read_all_pods_but_its_own_and_its_probes_answer(tmp_path):
    for pod in ("shop_cart-0_1", "logtopics_logtopics-x2k4p_2"):
        (tmp_path / "pods" / pod / "app").mkdir(parents=True)
        append(tmp_path / "pods" / pod / "app/0.log", ["2030-01-31T02:10:00Z stdout F started"])
    config = CONFIG_MAP["data"]["logtopics.toml"].replace("/var/log", str(tmp_path))
    (container,) = DAEMON_SET["spec"]["template"]["spec"]["containers"]
    with Daemon(tmp_path, config=config) as daemon:
        daemon.wait_for("logtopics_cluster_messages_total", 1, namespace="shop")
        assert len(daemon.samples("logtopics_source_lag_bytes")) == 1
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            assert status_of(daemon.port, container[probe]["httpGet"]["path"]) == 200


def test_the_probes_fail_when_the_work_loop_hangs():
    server = Server(MetricSettings(listen="127.0.0.1:0"), str, age=lambda: 600)
    try:
        assert status_of(server.address[1], "/healthz") == 503
    finally:
        server.stop()
