"""Chooses a number of topics by how well each predicts held-out words."""

import math
import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from logtopics.errors import LogtopicsError
from logtopics.settings import TopicSettings
from logtopics.topics.learner import learner_of_lines
from logtopics.topics.reservoir import DOCUMENTS

HELD_OUT = 0.2
MIN_SHAPES = 20


class Fit(NamedTuple):
    """One chain at one count. Chains differ in their draws and in which shapes they hold out."""

    settings: TopicSettings
    seed: int
    chain: int
    texts: Sequence[str]  # wordings
    counts: np.ndarray


class Score(NamedTuple):
    topics: int
    nats: float  # per held-out word
    words: int


class Estimate(msgspec.Struct):
    topics: int
    perplexity: float
    perplexity_error: float
    deviance: float
    deviance_error: float


def plan(
    texts: Sequence[str],
    counts: np.ndarray,
    settings: TopicSettings,
    seed: int,
    topic_counts: Sequence[int],
    chains: int,
) -> list[Fit]:
    """The fits to run, on as many shapes as the reservoir holds."""
    if len(texts) < MIN_SHAPES:
        raise LogtopicsError(
            f"only {len(texts)} distinct messages, too few to hold some out; "
            f"give logs with at least {MIN_SHAPES}, or keep --topics auto"
        )
    kept = np.sort(np.random.default_rng(seed).permutation(len(texts))[:DOCUMENTS])
    texts, counts = [texts[shape] for shape in kept], counts[kept]
    return [
        Fit(msgspec.structs.replace(settings, count=topics), seed, chain, texts, counts)
        for topics in topic_counts
        for chain in range(chains)
    ]


def run(fits: Sequence[Fit]) -> Iterator[Score]:
    """Scores in the order of `fits`, from one process for each core."""
    cores = min(len(os.sched_getaffinity(0)), len(fits))
    leave_interrupts_to_parent = (signal.signal, (signal.SIGINT, signal.SIG_IGN))
    with multiprocessing.get_context("spawn").Pool(cores, *leave_interrupts_to_parent) as pool:
        yield from pool.imap(score, fits)


def score(fit: Fit) -> Score:
    rng = np.random.default_rng([fit.seed, fit.chain])
    held_out, training = np.split(rng.permutation(len(fit.texts)), [int(HELD_OUT * len(fit.texts))])
    texts = [fit.texts[shape] for shape in training]
    learner = learner_of_lines(fit.settings, int(rng.integers(2**63)), texts, fit.counts[training])
    learner.settle()
    chances = learner.reservoir.fixed().complete([fit.texts[shape].split() for shape in held_out])
    if not len(chances):
        raise LogtopicsError(
            "the messages share too few words to predict any; give more logs, or keep --topics auto"
        )
    return Score(int(fit.settings.count), -float(chances.mean()), len(chances))


def estimates(scores: Sequence[Score]) -> list[Estimate]:
    """Means over the chains with their standard errors, by ascending count."""
    words, found = float(np.mean([score.words for score in scores])), []
    for topics in sorted({score.topics for score in scores}):
        nats = np.array([score.nats for score in scores if score.topics == topics])
        mean, error = float(nats.mean()), float(nats.std(ddof=1)) / math.sqrt(len(nats))
        perplexity = math.exp(mean)
        found.append(
            Estimate(topics, perplexity, perplexity * error, 2 * words * mean, 2 * words * error)
        )
    return found


def recommend(found: Sequence[Estimate]) -> int:
    """The smallest count within one standard error of the best."""
    best = min(found, key=lambda estimate: estimate.deviance)
    return min(e.topics for e in found if e.deviance <= best.deviance + best.deviance_error)
