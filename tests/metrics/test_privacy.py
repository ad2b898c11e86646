import re

import pytest

from logtopics.metrics.privacy import Privacy
from logtopics.settings import MetricSettings
from logtopics.tokens.wording import wording_only
from tests.metrics.exporting import syslog

PLACES = [
    "Failed password for {} from 192.0.2.1 port 22 ssh2",
    "Failed password for invalid user {} from 192.0.2.1",
    "Invalid user {0} {0} from 192.0.2.1",
    "Accepted publickey for {} from 192.0.2.1",
    "session opened for user {0}(uid=0) by {0}(uid=7)",
    "authentication failure; logname={0} ruser={0} rhost={0} user={0}",
    "Disconnected from authenticating user {} 192.0.2.1 port 22",
    "{0} : TTY=pts/0 ; PWD=/home/{0} ; USER={0} ; COMMAND=/bin/ls",
    "({}) CMD (run-parts)",
    "(to {0}) {0} on pts/1",
    "FAILED SU (to {0}) {0} on pts/1",
    'error: role "{}" does not exist',
    "Access denied for user '{0}'@'{0}'",
    "error: cannot connect to {}: Connection refused",
    "error: could not resolve host: {}",
    "error: lookup of {}.example.org failed",
    "mail to=<{0}@{0}.org> bounced",
    "{} logged in",
    "{} is not in the sudoers file",
    "error: wrong password {}",
    "the password is {}",
    "error: bad token={}",
    "Authorization: Bearer {}",
    "error: cannot fetch https://{0}:{0}@{0}/a",
    "userName: {}",
    "error: login as {} refused",
    "New session 4 of user {}.",
    "Started Session 4 of {}.",
    "error: user [{}] is locked",
]


@pytest.mark.parametrize("name", ["zelda", "admin", "git", "mark", "summer", "vault", "will"])
@pytest.mark.parametrize("engine", ["both", "lda"])
def test_planted_names_are_nowhere_in_a_scrape(new_host, engine, name):
    host = new_host(engine=engine)
    host.feed([syslog(place.format(name)) for place in PLACES])
    host.feed([f"2030-01-01 10:00:00 ERROR session.{name}: cannot save", syslog("hi", "admin")])
    assert [line for line in host.scrape().splitlines() if re.search(rf"\b{name}\b", line)] == []


@pytest.mark.parametrize(
    "template",
    [
        "Failed password for <*> from <*>",
        "Failed to start backup.service",
        "write failed: No space left on device",
        "onLoadFailed: max_retries exceeded",
        "Connection closed by invalid user <*> port <*> [preauth]",
        '<*> "GET <*>" <*>',
    ],
)
def test_common_wording_stays(template):
    assert wording_only(template) == template


def test_the_settings_show_more_or_less(new_host):
    line = "error: frobnicator failed for zelda, password=hunter2"
    shown = {
        "common": "error: <*> failed for <*>, password=<*>",
        "full": "error: frobnicator failed for zelda, password=<*>",
        "none": "",
    }
    for text, template in shown.items():
        host = new_host(metrics__text=text)
        assert host.log(line)[0]["template"].replace("<redacted>", "<*>") == template
        assert "hunter" not in host.scrape()
    assert "frobnicator" in new_host(metrics__words=["Frobnicator"]).log(line)[0]["template"]


def test_going_back_to_common_words_covers_what_is_on_show(new_host):
    host = new_host(metrics__text="full")
    host.log("Failed password for zelda")
    host.restart(metrics__text="common")
    assert "zelda" not in host.scrape()


def test_sources_and_programs():
    privacy = Privacy(MetricSettings())
    assert privacy.source("/home/mark/nginx/zelda.log") == "/home/<*>/nginx/<*>.log"
    assert privacy.program("myshop", is_tag=True) == "myshop"
    assert privacy.program("session.mark", is_tag=False) == "session.<*>"
