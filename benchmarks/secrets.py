"""Whether redaction takes linear time on hostile lines, and what it costs on ordinary ones.

python -m benchmarks.secrets [LOG...]
"""

import sys
import time
from pathlib import Path

from logtopics.tokens.secrets import redact

SHORT, LONG = 15_000, 120_000  # characters
MOST_GROWTH = 2.5  # of the time for each character
# Each is repeated to fill a line, alone and after each opening.
UNITS = r"""
    eyJ eyJaaaaaaaaa. a A aB 1 4 4111␣ / \ \" " ' ␣ - . = & @ : ( [ < ; $ $6$ % + aB1/ a␣ a_ a:
    password password= password:␣ password␣ password␣a␣ password=" password=a& password="" key=
    key_a= token_a=a token␣a password_a= ;password=a␣ password> password␣a=" passphrase:␣a␣ ://
    ://a: ://a:a@ %3a%2f%2f%40 a:@tcp( a:a jdbc:oracle:a:a/ cookie:␣ cookie:␣a ?key= bearer␣ echo␣
    echo␣" echo␣a| identified␣by␣ set␣password␣for␣ begin␣private␣key- /api/webhooks/ /bot12345:
    mysql␣ mysql␣-␣ mysql␣-p" curl␣-u␣ curl␣"a"␣ "curl", login␣ htpasswd␣-b␣ snmpget␣"," AUTH␣
    insert␣into␣a( sk- ="a␣ =\"a␣ ="\u0022 npm_ ghp_ insert␣into␣a(password)values'
    id=aB1cD2eF3gH4iJ5kL6mN7␣
    secret␣a␣is␣ password␣to␣a =a:aaaaaa ://a:12/ credentials␣a: authorization:␣
    """.split()
OPENINGS = ["", "password=", 'password="', "password", "mysql ", "echo '", "x://", "eyJ", "token "]


def seconds(text: str) -> float:
    started = time.process_time()
    redact(text)
    return time.process_time() - started


def main() -> None:
    redact("password: warming up Zk3Jq8XvB2mWp7RtY5nL")
    rows = []
    for unit in (unit.replace("␣", " ") for unit in UNITS):
        for opening in OPENINGS:
            short, long = (
                seconds(f"{opening}{unit * (size // len(unit))} | @") for size in (SHORT, LONG)
            )
            rows.append((long, long / max(short, 0.002) * SHORT / LONG, opening + unit * 2))
    for long, growth, start in sorted(rows, reverse=True)[:8]:
        print(f"{long * 1e3:7.0f} ms for {LONG:,} characters, growth {growth:.1f}: {start}…")
    for path in sys.argv[1:] or [Path(__file__).parents[1] / "examples/syslog.log"]:
        lines = Path(path).read_text(errors="replace").splitlines()
        print(f"{sum(map(seconds, lines)) / len(lines) * 1e6:7.1f} µs a line: {Path(path).name}")
    if superlinear := [start for _, growth, start in rows if growth > MOST_GROWTH]:
        sys.exit(f"worse than linear: {superlinear}")


if __name__ == "__main__":
    main()
