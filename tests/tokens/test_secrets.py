import base64
import json
import random
import string

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logtopics.state.examples import EXAMPLE_LIMIT, read_examples, redact_examples
from logtopics.state.writer import Store
from logtopics.tokens.randomness import looks_random
from logtopics.tokens.secrets import REDACTED, redact
from tests.daemon import Daemon, append, wait_until
from tests.mining import Mined, as_chunk, new_pipeline
from tests.queries.asking import run
from tests.sources.journals import Journal

BASE62 = string.ascii_letters + string.digits

# § stands for the secret.
FORMS = r"""
password:  §
password =§
password	= §
password1=§
{"password_confirmation"=>"§"}
DB_PASSWORD=ab&§
DB_PASSWORD=ab'§
DB_PASSWORD_STAGING=§ HOME=/root
PGPASSWORD=§ psql
MYSQL_PWD=§
SECRET_KEY_BASE=§
ENCRYPTION_KEY=§
STRIPE_KEY=§
AccountName=shop;AccountKey=§;EndpointSuffix=example
aws_secret_access_key §
spring.datasource.password=§
-Djavax.net.ssl.keyStorePassword=§
{'Authorization': ['Basic §']}
map[Authorization:[Basic §]]
Proxy-Authorization: Negotiate §
X-Auth-Token: §
Cookie: theme=dark; id=§
sent Bearer §
postgres://shop:ab/§@db/orders
postgres://shop:§/ab@db/orders
amqp://shop:a@§@mq
smtp://ann@example.org:§@mail
redis://:§@cache
next=https%3A%2F%2Fann%3A§%40example.org
jdbc:oracle:thin:scott/§@db
shop:§@tcp(db)/orders
Server=db;Pwd={two §};Database=shop
Server=db;Password=two §;Database=shop
GET /cb?state=1&access_token=§&x=1
GET /cb?code=§ HTTP/1.1
body=%7B%22password%22%3A%22§%22%7D
login with password §
login with password § failed
"POST /in" 200 "{\x22user\x22:\x22ann\x22,\x22password\x22:\x22§\x22}"
[0 192.0.2.1:5] "CONFIG" "SET" "requirepass" "§"
[0 192.0.2.1:5] "AUTH" "ann" "§"
set masterauth § for the replica
ran net user ann § /add
ConvertTo-SecureString "§" -AsPlainText
a001 LOGIN ann §
A temporary password is generated for root@localhost: §
the password for ann is §
password was changed to §
passphrase: correct horse § staple
  password: two §
<password>two §</password>
Field error in object 'user' on field 'password': rejected value [§]; codes [Size]
<password><![CDATA[§]]></password>
<wsse:Password Type="text">§</wsse:Password>
<property name="password" value="§"/>
<name>db.password</name><value>§</value>
{"name":"DB_PASSWORD","value":"§"}
EnvVar{Name:API_TOKEN,Value:§,ValueFrom:nil}
body: "{\"password\":\"two §\"}"
body: "{\\\"password\\\": \\\"§\\\"}"
{"password": "a\"b §"}
{&quot;password&quot;:&quot;§&quot;}
Login(user='ann', password=SecretStr('§'))
{u'password': u'§'}
[('user', 'ann'), ('password', '§')]
Config { password: Some("§") }
[password] => §
ENV["API_KEY"] = "§"
called setPassword("§")
ALTER ROLE ann WITH ENCRYPTED PASSWORD 'it''s §'
CREATE USER ann IDENTIFIED WITH caching_sha2_password BY '§'
SET PASSWORD FOR 'ann'@'%' = '§'
INSERT INTO users (name, password) VALUES ('ann', '§')
COMMAND=/usr/bin/mariadb -u root -P 3306 -p§ shop
COMMAND=/usr/bin/mysqldump -p'two §' shop
COMMAND=/usr/bin/docker login -u ann -p § registry
COMMAND=/usr/bin/redis-cli -h cache -a § ping
['redis-cli', '-a', '§']
["mysql","-e","select 1;","-p§"]
API key: §
the token is §
pin=§
a0="mysql" a1="-p§"
credentials ann:§ rejected
密码: §
Mot de passe : §
apikey §
Authorization: OAuth §
mysql://root:12/§@db:3306/shop
scott/§@//db:1521/shop
connect as admin:§@10.0.0.1 failed
signed with secret § for ann
set password to §
password for ann: § (expires soon)
the secret for shop is §
redis-cli auth §
POST /services/T01234567/B01234567/§ 200
{"url": "/login?password\u003d§"}
['tool', '--password', '§']
tool --client-secret § --verbose
sshpass -p § ssh db
curl -su ann:§ example.org
ldapsearch -x -D cn=admin -w §
mongosh -u ann -p §
sqlcmd -U sa -P §
ipmitool -H bmc -U root -P § power status
smbclient //nas/share -U ann%§
sqlplus scott/§@db
keytool -list -storepass §
openssl pkcs12 -passin pass:§
htpasswd -b /etc/users ann §
rabbitmqctl add_user ann §
snmpwalk -v2c -c § router
echo ann:§ | chpasswd
echo "§" | docker login --password-stdin
config set requirepass §
ftp command: PASS §
"AUTH" "§"
https://hooks.slack.com/services/TABCDE/BCDEFG/§
""".strip("\n").splitlines()

ORDINARY = """
Failed password for root from 10.0.0.1 port 22 ssh2
Accepted password for ann
password authentication failed for user "ann"
password changed for zelda
Access denied for user 'ann'@'db' (using password: YES)
Started Forward Password Requests to Wall Directory Watch.
the password is required
token expired
INFO [main:ZeldaKeeper@325] started
sending password to server
the token for this tenant is expired
pam_unix(gdm-password:session): session opened
signature: {"hash": 1}, access_token_id=None,size=2
token: expired.
cannot refresh token: context deadline exceeded
invalid token for tenant
PasswordAuthentication=no password_file=/etc/shop/pw token_count=1500 secretName=shop-tls
ann : TTY=pts/0 ; PWD=/home/ann ; USER=root ; COMMAND=/usr/bin/mysql -P 3306 -p shop
docker run -p 8080:80 nginx
duplicate key value violates unique constraint, cache_key=basket
tests pass in 3 s; bypass=on
GET https://example.org:8443/users/ann@example.org
request 3f2b8c1e-9d4a-4b6f-8e2a-7c5d1f0a9b3e in pod web-7d9f8b6c5d-x2kqz
container 4f9a1c7e2b8d3f6a0c5e9b1d7f3a8c2e6b0d4f9a1c7e2b8d3f6a0c5e9b1d7f3a
request_id=Zk3Jq8XvB2mWp7RtY5nLc9Hd trace 01HQZX3V8KJ7M2N9P4R6T5W0YB
Accepted publickey for ann: RSA SHA256:q7Zk3JvB8XmWp2RtY5nLc9HdF4gKs6TbV1xNw0yQzEu
open /usr/lib/x86_64-linux-gnu/libQt5XcbQpa.so.5: failed
at org.example.AbstractAutowireCapableBeanFactory.doCreateBean(Factory.java:12)
took 1700000000123 ns for order 4111111111111112
""".strip().splitlines()


def drawn(length, alphabet=BASE62, seed=0):
    return "".join(random.Random(f"{seed} {length}").choices(alphabet, k=length))


def looks():
    """Built here, so that no scanner of repositories takes this file for a leak."""
    hexadecimal = drawn(32, "0123456789abcdef")
    tokens = [f"{prefix}{'ab1' * 12}" for prefix in ("ghp_", "glpat-", "xoxb-", "sk_live_", "AIza")]
    tokens += ["AKIA" + "AB12" * 4, "key-" + hexadecimal, "eyJ" + "abc1" * 4 + ".eyJabcabc.abcabc"]
    tokens += [drawn(40), drawn(24, string.ascii_letters), drawn(32, string.ascii_lowercase)]
    tokens += [f"{drawn(13)}/{drawn(7)}+{drawn(18)}", "$6$" + "salt$" + "abcd" * 8]
    return [*tokens, "4111111111111111", "5500 0000 0000 0004", "3782-822463-10005"]


def key_lines(size):
    body = base64.b64encode(random.Random(size).randbytes(size)).decode()
    return [body[start : start + 64] for start in range(0, len(body), 64)]


def stored_examples(lines):
    pipeline = new_pipeline()
    pipeline.feed("app.log", as_chunk(lines))
    pipeline.finish()
    pipeline.commit()
    connection = pipeline.store.connection
    return [text for n in pipeline.ledger.shapes for *_, text in read_examples(connection, n)]


@pytest.mark.parametrize("form", FORMS)
def test_a_secret_is_hidden_by_its_marker_or_context(form):
    for secret in ("swordfish", "Tr0ub4dor", "hunter2"):
        redacted = redact(form.replace("§", secret))
        assert secret not in redacted
        assert redact(redacted) == redacted


def test_a_template_does_not_depend_on_a_check_digit():
    cards = [Mined([f"paid with 4111 1111 1111 111{last} today"]).templates for last in "12"]
    assert cards[0] == cards[1]


@pytest.mark.parametrize("secret", looks())
def test_a_secret_is_hidden_by_its_look(secret):
    assert redact(f"got {secret} back").replace(REDACTED, "").strip(" -") in (
        "got  back",
        "got     back",
        "got -- back",
    )


def test_a_token_in_a_path_goes_and_the_path_stays():
    assert redact(f"GET /reset/{drawn(32)}/confirm") == f"GET /reset/{REDACTED}/confirm"


@pytest.mark.parametrize("size", [130, 137, 150, 161, 180])
@pytest.mark.parametrize("header", ["", "Mar  4 12:30:45 web1 app[7]: "])
def test_each_line_of_a_key_is_hidden(size, header):
    for line in key_lines(size):
        assert redact(header + line).rstrip("=") == header + REDACTED


@pytest.mark.parametrize("line", ORDINARY)
def test_ordinary_messages_keep_their_words(line):
    assert redact(line) == line


def test_what_looks_random():
    words = """getElementsByTagName XMLHttpRequest IPv ksoftirqd nfnetlink hugetlbfs rhsmcertd
        PostgreSQLJDBCDriver NSURLSessionTask Geschwindigkeitsbegrenzung nieprawidlowe
        yhteysvirheilmoitus wachtwoordbeleid shujukulianjieshibai XXXXXXXXXXXXXXXX"""
    assert [word for word in words.split() if looks_random(word)] == []
    for alphabet, length in ((string.ascii_letters, 20), (string.ascii_lowercase, 28)):
        assert sum(looks_random(drawn(length, alphabet, seed)) for seed in range(200)) >= 190


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*FORMS, *ORDINARY, *looks()]), max_size=4))
def test_the_lines_around_a_secret_do_not_shield_it(parts):
    assert "swordfish" not in redact("\n".join(parts).replace("§", "swordfish"))


@pytest.mark.parametrize(
    "tail", ["postgres://shop:swordfishes@db", "4111 1111 1111 1111", drawn(40)]
)
def test_a_cut_example_keeps_no_half_of_a_secret(tail):
    kept = tail[:-4] if len(tail) < 40 else tail[:11]
    (example,) = stored_examples([("so " * 400)[: EXAMPLE_LIMIT - len(kept) - 1] + " " + tail])
    assert set(example.split()) <= {"so", "s", "…"}


def test_stored_examples_are_redacted_anew():
    connection = Store.in_memory().connection
    old = ["redis-cli -a swordfish", "so " * 325 + "postgres://shop:swordf", "all is well"]
    encoded = msgspec.msgpack.encode([(1, 2, text) for text in old])
    connection.execute("INSERT INTO examples VALUES (1, ?)", (encoded,))
    for _ in range(2):
        redact_examples(connection)
        new = [f"redis-cli -a {REDACTED}", "so " * 325 + " …", "all is well"]
        assert read_examples(connection, 1) == [(1, 2, text) for text in new]


def planted():
    """Messages, each with a secret of its own, and the pieces by which those would be known."""
    rng, messages, secrets = random.Random(1), [], []
    for number, form in enumerate(FORMS * 2):
        # With a digit, the kernel masks it, and Python may never read its line.
        word = "".join(rng.choice("bdgkmptz") + rng.choice("aeiou") for _ in range(5))
        secrets.append(word + "7" * (number >= len(FORMS)))
        messages.append(form.replace("§", secrets[-1]))
    secrets += [*looks(), *key_lines(137)]
    messages += [f"got {secret} back" for secret in looks()] + key_lines(137)
    return messages, {s[start : start + 8] for s in secrets for start in range(len(s) - 7)}


def assert_clean(outputs, pieces):
    found = [(name, s) for name, data in outputs.items() for s in pieces if s.encode() in data]
    assert found == []


WRAPPERS = {
    "plain": str,
    "syslog": "Mar  4 12:30:45 web1 app[7]: {}".format,
    "json": lambda text: json.dumps({"level": "error", "msg": text}),
    "json field": lambda text: json.dumps({"level": "error", "msg": "failed", "error": text}),
    "json of lines": lambda text: json.dumps({"msg": f"dump follows\n{text}\nends"}),
    "logfmt": lambda text: f"time=2024-03-04T12:30:45Z level=error msg={json.dumps(text)} n=1",
    "cri": "2024-03-04T12:30:45.1Z stderr F {}".format,
    "trace": lambda text: f'Traceback (most recent call last):\n  File "a.py"\nKeyError: {text}',
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_no_planted_secret_is_stored_or_labelled(tmp_path, wrapper):
    messages, pieces = planted()
    lines = [WRAPPERS[wrapper](message) for message in messages]
    pipeline = new_pipeline(store=Store.open(tmp_path / "state"))
    for line in lines:  # each is stored once as the message that is still open
        pipeline.feed("app.log", as_chunk([line]))
        pipeline.commit()
    outputs = {path.name: path.read_bytes() for path in (tmp_path / "state").iterdir()}
    pipeline.store.close()
    append(tmp_path / "app.log", lines)
    labels = map(json.loads, run("label", tmp_path / "app.log").splitlines())
    outputs["label"] = " ".join(label["template"] or "" for label in labels).encode()
    assert b"<redacted>" in outputs["state.db-wal"]
    assert_clean(outputs, pieces)


def test_no_planted_secret_leaves_the_daemon(tmp_path):
    messages, pieces = planted()
    append(tmp_path / "app.log", map(WRAPPERS["json"], messages))
    Journal(tmp_path / "journal").write(messages)
    config = f"""
        [metrics]
        text = "full"
        learning_period = "0"
        [[sources]]
        path = "{tmp_path}/app.log"
        [input]
        journal = true
        journal_directory = "{tmp_path}/journal"
        """
    with Daemon(tmp_path / "daemon", config=config) as daemon:
        wait_until(lambda: daemon.query("status")["lines"] == 2 * len(messages))
        outputs = {"scrape": daemon.scrape().encode()}
        outputs |= {path.name: path.read_bytes() for path in daemon.state.iterdir()}
        daemon.stop()
    outputs["closed"] = (daemon.state / "state.db").read_bytes()
    for command in ("report", "export"):
        daemon.run(command, "--output", tmp_path / command)
        outputs[command] = (tmp_path / command).read_bytes()
    assert all(b"login with password" in outputs[name] for name in ("closed", "report", "scrape"))
    assert_clean(outputs, pieces)
