"""A real shop on loopback: nginx, Flask under gunicorn, and PostgreSQL. Each writes its own log.

Only the kernel's lines are written here, since a benchmark must not run its host out of memory.
"""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from tests.daemon import append, wait_until
from tests.signals.paging import reserved_port

JOB_SECONDS = 90
_NGINX = """daemon off; pid nginx.pid; error_log logs/nginx-error.log; events {{}}
http {{
  log_format timed '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
                   '"$http_referer" "$http_user_agent" $request_time';
  access_log logs/nginx-access.log timed;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  server {{ listen 127.0.0.1:{}; location / {{ proxy_pass http://127.0.0.1:{}; }} }}
}}"""
_BACKUP = """say() { echo "$(date -Iseconds) $*" >> logs/backup.log; }
say backup started
pg_dump "$DATABASE" > dump.sql 2> /dev/null
sleep 10
[ -e "half a job" ] || say "backup uploaded, $(wc -c < dump.sql) bytes"
"""


class Stack(contextlib.ExitStack):
    """Needs nginx, gunicorn with Flask and psycopg, and PostgreSQL's programs on the PATH."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.logs = folder, folder / "logs"
        self.logs.mkdir(parents=True)
        self._port, self._app_port, self._database_port = (reserved_port(self) for _ in range(3))
        self._database = f"postgresql://{{}}@127.0.0.1:{self._database_port}/postgres"
        self._owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        folder.chmod(0o777)
        initdb = "initdb", "--no-sync", "--auth=trust", "--username=admin", "data"
        self._start(*initdb, user=self._owner).wait()
        rules = "host all admin 127.0.0.1/32 trust\nhost all shop 127.0.0.1/32 password\n"
        (folder / "data/pg_hba.conf").write_text(rules)
        self.start_database()
        self.sql(
            "CREATE ROLE shop LOGIN SUPERUSER PASSWORD 'first'; CREATE TABLE orders (price int)"
        )
        self.start_application()
        (folder / "nginx.conf").write_text(_NGINX.format(self._port, self._app_port))
        self.nginx = self._start("nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr")

    def start_database(self) -> None:
        flags = "-D", "data", "-h", "127.0.0.1", "-p", self._database_port, "-k", ""
        self.postgres = self._start("postgres", *flags, log="postgresql.log", user=self._owner)
        wait_until(lambda: self.sql("SELECT 1"), 120)

    def start_application(self) -> None:
        shutil.copy(Path(__file__).with_name("shop.py"), self.folder)
        flags = f"--bind=127.0.0.1:{self._app_port}", "--workers=2", "--threads=4"
        self.gunicorn = self._start("gunicorn", *flags, "shop:app", log="gunicorn.log")

    def sql(self, query: str) -> str:
        command = "psql", "-Atc", query, self._database.format("admin")
        return subprocess.run(command, capture_output=True, text=True).stdout

    def tick(self, second: int) -> None:
        """A second's requests, and the job if it is due."""
        for route in random.sample(("cart", "search", f"orders/{second % 977}", ""), 2):
            path = f"/api/{route}" if route else "/health"
            threading.Thread(target=self._get, args=(path,), daemon=True).start()
        if second % JOB_SECONDS == 0:
            self._start("sh", "-c", _BACKUP)

    def report_kill(self, name: str, pid: int) -> None:
        said = f"Out of memory: Killed process {pid} ({name}) total-vm:{pid * 31}kB, anon-rss:9kB"
        now = datetime.now().astimezone().isoformat()
        append(self.logs / "kern.log", [f"{now} web1 kernel: {said}"])

    def _get(self, path: str) -> None:
        connection = HTTPConnection("127.0.0.1", self._port, timeout=60)
        with contextlib.closing(connection), contextlib.suppress(OSError, HTTPException):
            connection.request("GET", path)
            connection.getresponse().read()

    def _start(
        self, *command: object, log: str = "../other.out", user: str | None = None
    ) -> subprocess.Popen[bytes]:
        # gunicorn puts a control socket in its user's folders.
        own = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), str(self.folder))
        env = os.environ | own | {"DATABASE": self._database.format("shop:first")}
        with open(self.logs / log, "a") as out:
            process = subprocess.Popen(
                list(map(str, command)), cwd=self.folder, env=env, user=user, stdout=out, stderr=out
            )
        self.enter_context(process)
        self.callback(process.terminate)
        return process


# A fault begins when it is entered, and is mended when it is left.
Fault = Callable[[Stack], contextlib.AbstractContextManager[None]]


@contextlib.contextmanager
def stopped(stack: Stack) -> Iterator[None]:
    stack.postgres.send_signal(signal.SIGINT)
    yield
    stack.start_database()


@contextlib.contextmanager
def application_down(stack: Stack) -> Iterator[None]:
    stack.gunicorn.terminate()
    yield
    stack.start_application()


@contextlib.contextmanager
def new_victim(stack: Stack) -> Iterator[None]:
    pid = int(stack.sql("SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'"))
    stack.report_kill("postgres", pid)
    os.kill(pid, signal.SIGKILL)
    yield


def altered(change: str, back: str) -> Fault:
    @contextlib.contextmanager
    def fault(stack: Stack) -> Iterator[None]:
        stack.sql(f"ALTER {change}")
        yield
        stack.sql(f"ALTER {back}")

    return fault


def switched(name: str, reloads: bool = False) -> Fault:
    @contextlib.contextmanager
    def fault(stack: Stack) -> Iterator[None]:
        (stack.folder / name).touch()
        for server in (stack.gunicorn, stack.nginx) * reloads:
            server.send_signal(signal.SIGHUP)
            time.sleep(0.1)
        yield
        (stack.folder / name).unlink()

    return fault


FAULTS: dict[str, Fault] = {
    "stopped": stopped,
    "stopped again": stopped,
    "wrong password": altered("ROLE shop PASSWORD 'second'", "ROLE shop PASSWORD 'first'"),
    "failing route": switched("failing route"),
    "slow route": switched("slow route"),
    "crash loop": switched("crash loop", reloads=True),
    "new victim": new_victim,
    "half a job": switched("half a job"),
    "deploy": switched("new release", reloads=True),
    "application down": application_down,
    "bad migration": altered("TABLE orders RENAME price TO p", "TABLE orders RENAME p TO price"),
    "full disk": switched("full disk"),
}
