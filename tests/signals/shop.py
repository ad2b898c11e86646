"""A made-up web shop, second by second, with the faults that each must be one incident."""

import random
from datetime import UTC, datetime

ROUTES = ("/api/cart", "/api/orders", "/api/search", "/health")
TRACE = """Traceback (most recent call last):
  File "/srv/shop/app.py", line 31, in view
    rows = fetch(query)
psycopg2.OperationalError: connection to server at "127.0.0.1", port 5432 failed: {}"""
SECONDS = 240  # that a fault lasts
# Each has what its page must name, and the seconds within which.
FAULTS = {
    "stopped": ("shutdown request", 60),
    "stopped again": ("shutdown request", 180),
    "wrong password": ("password authentication failed", 60),
    "failing route": ("/api/cart", 180),
    "slow route": ("/api/orders", 300),
    "crash loop": ("worker", 180),
    "new victim": ("postgres", 60),
    "half a job": ("backup", 180),
    "deploy": (None, 0),
}


def lines_at(second, fault, start):
    """The fault begins at `start`, as a run of the job does. Two hours are enough of a past."""
    rng, since = random.Random(second - start), second - start
    stamp = datetime.fromtimestamp(second, UTC).isoformat()
    now = fault if 0 <= since < SECONDS else None
    if fault == "stopped again" and 0 <= since + 2400 < SECONDS:
        now, since = fault, since + 2400
    is_down = now in ("stopped", "stopped again")
    said = []
    if is_down and since == 0:
        said += ["postgres: LOG:  received fast shutdown request"]
        said += ["postgres: FATAL:  terminating connection due to administrator command"] * 2
    if is_down and since == SECONDS - 1:
        said += ["postgres: LOG:  database system is ready to accept connections"]
    if (
        since == -7000
        or (now == "crash loop" and since % 8 == 0)
        or (now == "deploy" and since == 0)
    ):
        said += [f"gunicorn: Booting worker with pid: {rng.randrange(1000, 9999)}"]
    if fault == "deploy" and since >= 0 and since % 5 == 0:
        said += [f"shop: recommendations refreshed for {rng.randrange(90)} items"]
    if since in (-6900, -6500, -6000, -5000) or (now == "new victim" and since == 0):
        victim = "convert" if since < 0 else "postgres"
        said += [f"kernel: Out of memory: Killed process {rng.randrange(9999)} ({victim})"]
    if since % 180 == 160:
        said += ["backup: backup started"]
    if since % 180 == 0 and not (now == "half a job" and since == 0):
        said += [f"backup: backup uploaded, {rng.randrange(900)} files"]
    for route in rng.sample(ROUTES, 2):
        is_cut_off = (is_down or now == "wrong password") and route != "/health"
        chance = {"/api/search": 0.03, "/api/cart": 1 if now == "failing route" else 0.002}
        status = 500 if is_cut_off or rng.random() < chance.get(route, 0) else 200
        slowness = 100 if now == "slow route" and route == "/api/orders" else 1
        duration = round(rng.lognormvariate(3, 0.5) * slowness)
        if is_cut_off:
            if not is_down:
                said += ['postgres: FATAL:  password authentication failed for user "shop"']
            cause = "Connection refused" if is_down else "password authentication failed"
            said += [f"shop: ERROR Exception on {route} [GET]\n{TRACE.format(cause)}"]
        said += [f"shop: method=GET path={route} status={status} duration_ms={duration}"]
    return [f"{stamp} web1 {text}" for text in said]
