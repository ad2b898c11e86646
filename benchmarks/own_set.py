"""A labelled log of our own, printed by the statements of statements.txt.

It holds kinds of value that the public sets have few of, so the costs are fitted on it too.
"""

import random
import re
from pathlib import Path

POOLS = {
    "user": "ann bob cyril dora eve finn gus hal ida jorge kwame olga piotr yusuf admin guest",
    "host": "mail.example.org db.example.net edge.example.com files.example.org vpn.example.net",
    "program": "nginx postfix cupsd rsync gitea redis haproxy dovecot exim chrony squid munin",
    "Class": "OrderIndexer KafkaSink ZstdPacker MailDigest PagerankJob CartSweeper TeraLoader",
    "CONSTANT": "TASK_LAUNCH TASK_CLEANUP NODE_UPDATE PLAN_COMMIT SHARD_SPLIT",
    "setting": "io.sort.factor net.pool.size log.flush.interval app.cache.depth job.map.count",
    "noun": "orders users items carts prices stock events invoices reports notes accounts parts",
}
PHRASES = {
    "title": "Mail Relay|Daily Report Job|Time Sync|Disk Monitor Daemon|Web Proxy|Key Agent|"
    "Rotate the audit files|Network Name Lookup|Sound Card|Apply Kernel Settings|Print Spooler|"
    "backup index refresh|Flush Mail Queue to Disk|irqd daemon|Daily cleanup of the spool",
    "phrase": "how to change my address|refund for a late parcel|gift cards|where is my invoice|"
    "printer jams on page two|please call the customer back|two boxes short|new delivery date",
    "command": "tar czf /srv/a.tgz /srv/www|make clean|git fetch origin main|find /tmp -delete|"
    "run-parts --report /etc/hourly|php artisan schedule|sync|du -sh /var/mail",
    "sql": "SELECT sum(price) FROM lines WHERE cart = 4|UPDATE jobs SET tries = tries + 1|"
    "select name from towns order by name|DELETE FROM locks WHERE age > 60|"
    "INSERT INTO visits (page) VALUES ('home')|SELECT id FROM a JOIN b USING (k) WHERE NOT seen",
    "agent": "Mozilla/5.0 (X11; FreeBSD amd64) Gecko/20100101 Firefox/115.0|Wget/1.21|"
    "Mozilla/5.0 (Linux; Android 13) AppleWebKit/537.36 (KHTML, like Gecko) Mobile Safari/537.36|"
    "Lynx/2.9 libwww-FM/2.14|Feed Reader Pro|python-requests/2.31",
}
_HEADER = "Mar  4 12:30:45 web1 app[7]: "
_PLACE = re.compile(r"\{([^{}]*)\}")


def labelled_lines(seed: int = 0) -> list[tuple[str, str]]:
    """Each line with the statement that printed it."""
    draw = random.Random(seed)

    def words(pool: str) -> list[str]:
        return draw.sample(POOLS[pool].split(), draw.randint(1, 4))

    makers = {
        "n": lambda: str(draw.randint(2, 99)),
        "ip": lambda: f"192.0.2.{draw.randint(1, 254)}",
        "path": lambda: f"/srv/{draw.choice(words('noun'))}",
        "list": lambda: str(words("program")[1:]),
        "users": lambda: ", ".join(words("user")),
        "nouns": lambda: ", ".join(words("noun")),
        "numbers": lambda: ", ".join(str(len(word)) for word in words("noun")),
    }

    def fill(place: str) -> str:
        if place.startswith("?"):
            return draw.choice(("", place[1:]))
        name = draw.choice(place.split("|"))
        if name in POOLS or name in PHRASES:
            return draw.choice(POOLS[name].split() if name in POOLS else PHRASES[name].split("|"))
        return makers[name]() if name in makers else name

    rows = []
    for line in Path(__file__).with_name("statements.txt").read_text().splitlines():
        if line[:1].isdigit():
            count, _, statement = line.partition(" ")
            for _ in range(int(count)):
                message = _PLACE.sub(lambda place: fill(place[1]), statement)
                rows.append((_HEADER + message, statement))
    return rows


def small_logs() -> list[list[tuple[str, str]]]:
    _, *logs = Path(__file__).with_name("small_logs.txt").read_text().strip().split("\n\n")
    return [[row for line in log.split("\n") for row in _each_choice(line)] for log in logs]


def _each_choice(statement: str) -> list[tuple[str, str]]:
    before, choices, after = [*_PLACE.split(statement), "", ""][:3]
    return [(f"{_HEADER}{before}{choice}{after}", statement) for choice in choices.split("|")]
