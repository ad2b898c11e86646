"""Masks save work, and change no answer."""

import errno
import random

import pytest

from logtopics.scanner.masks import Masks
from logtopics.state.writer import Store
from logtopics.tokens.outcomes import POLAR_PREFIXES, Outcomes
from logtopics.tokens.protected import protected_words
from logtopics.tokens.vocabulary import listed_words
from tests.clusters.test_cases import letters
from tests.mining import Mined, as_chunk, new_pipeline


def tricky_words():
    generator = random.Random(1)
    telling = sorted(protected_words(Outcomes()))
    common = generator.sample(sorted(listed_words()), 60)
    words = [*generator.sample(telling, 80), *common, *sorted(errno.errorcode.values())[:10]]
    words += [prefix + word for prefix in POLAR_PREFIXES for word in ("registered", "charge")]
    words += [f"job{link}{word.title()}" for word in telling[::25] for link in ("", "_", "-")]
    return [
        *words,
        *"memory OOMKilled DHCPNAK KeyError BadException a.service segfault 失败 can't".split(),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "container exited name={} after 3 s",
        "worker 3 ran out of {}",
        "error: the lease of {} has run out",
        'level=info msg="lease renewed" holder={} n=3',
    ],
)
def test_a_mask_gives_what_reading_in_full_gives(line, monkeypatch):
    generator = random.Random(2)
    lines = [
        line.format(word) for word in [letters(generator, 6) for _ in range(500)] + tricky_words()
    ]
    masked = Mined(lines)
    monkeypatch.setattr(Masks, "observe", lambda *_: None)
    plain = Mined(lines)

    def shapes(mined):
        return [mined.ledger.shapes[mined.ledger.shape_of(series)].key for series in mined.series]

    assert shapes(masked) == shapes(plain)
    assert (
        len(masked.pipeline.scanner.forms.readings)
        < len(plain.pipeline.scanner.forms.readings) - 450
    )


def test_an_open_place_outlasts_a_restart():
    generator, store = random.Random(3), Store.in_memory()
    for _ in range(3):
        pipeline = new_pipeline(online=True, store=store)
        pipeline.feed(
            "a", as_chunk([f"lease held by {letters(generator, 6)} now" for _ in range(30)])
        )
        pipeline.commit()
    assert len(pipeline.ledger.shapes) < 30
