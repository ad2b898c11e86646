"""The Flask application of benchmarks/stack.py. Files in its working folder switch faults on."""

import logging
import os
import random
import signal
import threading
import time
from pathlib import Path

import psycopg
from flask import Flask, Response, g, request

app = Flask("shop")
logging.basicConfig(
    filename="logs/shop.log", level="INFO", format="%(asctime)s %(levelname)s %(message)s"
)
IS_NEW_RELEASE = Path("new release").exists()
if Path("crash loop").exists():
    threading.Timer(5, os.kill, (os.getpid(), signal.SIGTERM)).start()


def rows(query: str) -> str:
    with psycopg.connect(os.environ["DATABASE"]) as connection:
        return str(connection.execute(query).fetchall())


@app.before_request
def begin() -> None:
    g.started = time.monotonic()


@app.after_request
def log(response: Response) -> Response:
    took = 1000 * (time.monotonic() - g.started)
    about = request.method, request.path, response.status_code, took
    app.logger.info("method=%s path=%s status=%d duration_ms=%.1f", *about)
    return response


@app.get("/health")
def health() -> str:
    if IS_NEW_RELEASE:
        app.logger.info("recommendations refreshed for %d items", random.randrange(90))
    return "ok"


@app.get("/api/search")
def search() -> str:
    return {}["sku"] if random.random() < 0.03 else "[]"


@app.get("/api/cart")
def cart() -> str:
    if Path("full disk").exists():
        Path("/dev/full").write_text("cart")
    return {}["sku"] if Path("failing route").exists() else rows("SELECT price FROM orders")


@app.get("/api/orders/<int:number>")
def order(number: int) -> str:
    return rows(f"SELECT {number}, pg_sleep({2 * Path('slow route').exists()})")
