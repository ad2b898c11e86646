"""Writes syslog.log: five invented days of a small web shop's host, ending in an incident.

At 02:10 on the last night the database's disk fills up. Writes fail, the shop answers 502, and
the job that sends the order mail stops.

    python examples/make_sample.py > examples/syslog.log
"""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta

START = datetime(2025, 3, 10, 3, 5)
INCIDENT = datetime(2025, 3, 15, 2, 10)
END = datetime(2025, 3, 15, 3, 5)

Event = tuple[datetime, str, list[str]]  # time, program, lines

rng = random.Random(7)
GUESSED_NAMES = "admin test oracle ubuntu pi guest ftpuser git jenkins postgres minecraft".split()
PAGES = "/ /cart /checkout /search /products/{} /products/{} /products/{} /api/stock/{}".split()
TABLES = "orders order_items carts sessions products stock customers".split()


def every(minutes: float, first: datetime = START, last: datetime = END) -> Iterator[datetime]:
    while first < last:
        yield first
        first += timedelta(minutes=minutes)


def at_random(an_hour: float, first: datetime = START, last: datetime = END) -> Iterator[datetime]:
    while (first := first + timedelta(hours=rng.expovariate(an_hour))) < last:
        yield first


def by_day(an_hour: float) -> Iterator[datetime]:
    """Busiest in the afternoon."""
    return (t for t in at_random(an_hour) if rng.random() < 1 - abs((t.hour - 3) % 24 - 12) / 15)


def daily(hour: int, minute: int) -> Iterator[datetime]:
    return (t for t in every(24 * 60, START.replace(hour=hour, minute=minute)) if t >= START)


def address() -> str:
    return f"{rng.choice(('198.51.100', '203.0.113'))}.{rng.randint(2, 250)}"


def process(name: str) -> str:
    return f"{name}[{rng.randint(2000, 60000)}]"


def request(time: datetime, status: int, page: str | None = None) -> Event:
    page = page or rng.choice(PAGES).format(rng.randint(100, 999))
    size = rng.randint(900, 48000) if status == 200 else 157
    return time, "nginx[812]", [f'{address()} "GET {page} HTTP/1.1" {status} {size}']


def web() -> Iterator[Event]:
    for time in by_day(9):
        yield request(time, 200)
    for time in at_random(0.6):
        yield request(time, 404, rng.choice(("/wp-login.php", "/.env", "/old/shop.html")))
    for time in at_random(0.15, last=INCIDENT):
        yield request(time, 502, "/checkout")
    for time in by_day(2):
        order, total = rng.randint(40000, 49999), rng.randint(500, 25000) / 100
        lines = [f"INFO payment authorised for order {order}: {total:.2f} EUR by card"]
        lines.append(f"INFO order {order} placed with {rng.randint(2, 6)} items")
        if time < INCIDENT:
            yield time, "shop[1204]", lines
    for time in by_day(0.4):
        yield (
            time,
            "shop[1204]",
            [f"WARNING payment declined for order {rng.randint(40000, 49999)}"],
        )
    for time in by_day(0.08):
        yield time, "shop[1204]", traceback("/cart", "apply_coupon", "KeyError: 'discount'")


def customers() -> Iterator[Event]:
    for an_hour, action in (
        (1.5, "signed in with a password"),
        (0.6, "signed in with a passkey from a new device"),
        (0.3, "changed the delivery address"),
        (0.2, "changed the preferred language and currency"),
        (1.0, "put product {} in the cart"),
        (0.4, "put product {} on the wish list"),
    ):
        for time in by_day(an_hour):
            line = f"INFO customer {rng.randint(1000, 9999)} {action.format(rng.randint(100, 999))}"
            yield time, "shop[1204]", [line]


def traceback(page: str, function: str, exception: str) -> list[str]:
    return [
        f"ERROR Unhandled exception on {page}",
        "Traceback (most recent call last):",
        '  File "/srv/shop/app.py", line 88, in dispatch',
        "    return view(request)",
        f'  File "/srv/shop/orders.py", line 214, in {function}',
        f"    return store.{function}(cart)",
        exception,
    ]


def ssh() -> Iterator[Event]:
    for time in at_random(0.7):
        name, peer = rng.choice(GUESSED_NAMES), f"{address()} port {rng.randint(30000, 65000)}"
        lines = [f"Invalid user {name} from {peer}"]
        lines.append(f"Failed password for invalid user {name} from {peer} ssh2")
        lines.append(f"Connection closed by invalid user {name} {peer} [preauth]")
        yield time, process("sshd"), lines
    for time in by_day(0.3):
        sshd, session = process("sshd"), "pam_unix(sshd:session): session"
        peer = f"192.0.2.{rng.randint(10, 12)} port {rng.randint(30000, 65000)}"
        yield time, sshd, [f"Accepted publickey for deploy from {peer} ssh2"]
        yield time, sshd, [f"{session} opened for user deploy(uid=1001) by (uid=0)"]
        yield time + timedelta(minutes=4), sshd, [f"{session} closed for user deploy"]


def database() -> Iterator[Event]:
    for time in every(60, START + timedelta(minutes=33), INCIDENT):
        done = f"wrote {rng.randint(40, 900)} buffers; write={rng.uniform(3, 80):.3f} s"
        yield time, "postgres[655]", ["LOG:  checkpoint starting: time"]
        yield time + timedelta(seconds=40), "postgres[655]", [f"LOG:  checkpoint complete: {done}"]
    for time in by_day(1):
        table, pages = rng.choice(TABLES), rng.randint(2, 400)
        line = f'LOG:  automatic vacuum of table "shop.public.{table}": {pages} pages removed'
        yield time, process("postgres"), [line]


def jobs() -> Iterator[Event]:
    for time in every(15, START + timedelta(minutes=2), INCIDENT):
        line = f"mail queue flushed: {rng.randint(0, 9)} confirmations sent"
        yield time, process("order-mailer"), [line]
    for time in every(60, START + timedelta(minutes=12)):
        yield time, process("CRON"), ["(root) CMD (cd / && run-parts --report /etc/cron.hourly)"]
    for time in daily(1, 30):
        backup, end = process("backup"), time + timedelta(minutes=rng.randint(6, 9))
        yield time, "systemd[1]", ["Starting backup.service - Nightly database backup..."]
        yield time, backup, [f"dumping database shop to /var/backups/shop-{time:%F}.dump"]
        yield end, backup, [f"backup succeeded: {rng.randint(3100, 3400)} MB uploaded"]
        yield end, "systemd[1]", ["Finished backup.service - Nightly database backup."]
    for time in daily(0, 0):
        yield time, "systemd[1]", ["Starting logrotate.service - Rotate log files..."]
        yield time, "systemd[1]", ["Finished logrotate.service - Rotate log files."]
    for time in daily(6, 41):
        yield time, process("certbot"), ["Certificate not yet due for renewal"]


def kernel(time: datetime, text: str) -> Event:
    return time, "kernel", [f"[{(time - START).total_seconds() + 861204:.6f}] {text}"]


def firewall() -> Iterator[Event]:
    for time in at_random(1.5):
        ports = f"SPT={rng.randint(30000, 65000)} DPT={rng.choice((23, 445, 3389, 5900))}"
        yield kernel(time, f"[UFW BLOCK] IN=eth0 SRC={address()} DST=192.0.2.5 PROTO=TCP {ports}")


def incident() -> Iterator[Event]:
    full = "No space left on device"
    yield kernel(INCIDENT + timedelta(seconds=4), "EXT4-fs warning (device vdb1): filesystem full")
    for time in at_random(45, INCIDENT + timedelta(seconds=5)):
        line = f'ERROR:  could not extend file "base/16384/{rng.randint(24000, 24999)}": {full}'
        yield time, process("postgres"), [line]
    for time in at_random(9, INCIDENT + timedelta(seconds=20)):
        cause = "psycopg.errors.DiskFull: could not extend file"
        yield time, "shop[1204]", traceback("/checkout", "place_order", cause)
    for time in at_random(150, INCIDENT + timedelta(seconds=30)):
        yield request(time, 502, "/checkout")
    lines = ["order-mailer.service: Main process exited, code=exited, status=1/FAILURE"]
    lines.append("order-mailer.service: Failed with result 'exit-code'.")
    yield INCIDENT + timedelta(minutes=2), "systemd[1]", lines


def main() -> None:
    events = [
        e for part in (web, customers, ssh, database, jobs, firewall, incident) for e in part()
    ]
    for time, program, lines in sorted(events, key=lambda event: event[0]):
        for line in lines:
            print(f"{time.isoformat(timespec='microseconds')} web1 {program}: {line}")


if __name__ == "__main__":
    main()
