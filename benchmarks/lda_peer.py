"""The LDA engine against tomotopy, on one core: sweep speed, and held-out perplexity.

python -m benchmarks.lda_peer speed LOGS/raw
python -m benchmarks.lda_peer perplexity LOGS/raw
"""

import argparse
import random
import time
from collections import Counter
from pathlib import Path

import numpy as np
import tomotopy
from scipy.special import gammaln

from logtopics.cli.files import batches_of, open_pipeline
from logtopics.cli.tune import read_shapes
from logtopics.mining.labels import LineFollower
from logtopics.settings import Settings, TopicSettings
from logtopics.topics.folding import Fixed, fixed_topics
from logtopics.topics.learner import learner_of_lines
from logtopics.topics.sampler import Sampler
from logtopics.topics.words import wording_of

ALPHA_TOPICS, ALPHA_WORDS = 0.1, 0.01
MIN_SHAPES = 100


def peer_model(documents: list[list[str]], topics: int, seed: int) -> tomotopy.LDAModel:
    peer = tomotopy.LDAModel(k=topics, alpha=ALPHA_TOPICS, eta=ALPHA_WORDS, seed=seed)
    peer.optim_interval = 0  # keep the priors as given
    for words in documents:
        peer.add_doc(words)
    peer.train(0, workers=1)
    return peer


def own_sampler(documents: list[list[str]], topics: int, seed: int) -> Sampler:
    """Every document at weight 1, from uniformly random topics, as the peer starts."""
    vocabulary, words = np.unique(np.concatenate(documents), return_inverse=True)
    sampler, lengths = (
        Sampler(topics, ALPHA_WORDS, ALPHA_TOPICS, seed),
        np.array([*map(len, documents)]),
    )
    sampler.vocabulary_size, sampler.chain.alpha[:] = len(vocabulary), ALPHA_TOPICS
    start = np.random.default_rng(seed).integers(topics, size=len(words))
    sampler.append(words, start, lengths, np.ones_like(lengths))
    return sampler


def log_joint(documents: np.ndarray, words: np.ndarray, topics: np.ndarray, count: int) -> float:
    """log p(words, assignments) per word: one formula for both samplers."""

    def polya(rows: np.ndarray, columns: np.ndarray, width: int, prior: float) -> float:
        cells = np.unique(rows.astype(np.int64) << 20 | columns, return_counts=True)[1]
        totals = np.bincount(rows)
        above = (gammaln(cells + prior) - gammaln(prior)).sum()
        return above - (gammaln(totals + width * prior) - gammaln(width * prior)).sum()

    by_topic = polya(topics, words, len(np.unique(words)), ALPHA_WORDS)
    return (by_topic + polya(documents, topics, count, ALPHA_TOPICS)) / len(words)


def own_log_joint(sampler: Sampler) -> float:
    chain, documents = sampler.chain, sampler.by_token(np.arange(len(sampler)))
    return log_joint(documents, chain.words, chain.topics, len(chain.alpha))


def peer_log_joint(peer: tomotopy.LDAModel) -> float:
    documents = np.arange(len(peer.docs)).repeat([len(doc.words) for doc in peer.docs])
    words = np.concatenate([doc.words for doc in peer.docs])
    return log_joint(documents, words, np.concatenate([doc.topics for doc in peer.docs]), peer.k)


def messages_in(file: Path) -> list[list[str]]:
    """The words of the message of every line, repeats included, in the order of the file."""
    with open_pipeline(Settings(engine="lda"), None) as pipeline:
        follower, ledger = LineFollower(), pipeline.ledger
        taken = [follower.take(batch).series for batch in batches_of(pipeline, str(file), None)]
        shapes = [ledger.shape_of(series) for series in np.concatenate(taken) if series > 0]
        return [wording_of(ledger.shapes[shape]) for shape in shapes]


def speed(files: list[Path], counts: list[int], sweeps: int, lines: int, shuffle: bool) -> None:
    documents = [words for file in files for words in messages_in(file)[:lines]]
    if shuffle:
        random.Random(0).shuffle(documents)
    tokens = sum(map(len, documents))
    print(f"{len(documents):,} lines, {tokens:,} words, {sweeps} sweeps from a random start")
    print("| Topics | ns a word | tomotopy | Ratio | Log-likelihood a word | tomotopy |")
    print("|---" * 6 + "|")
    for topics in counts:
        own, peer = own_sampler(documents, topics, 1), peer_model(documents, topics, 1)
        own_seconds = peer_seconds = 0.0
        for _ in range(10):  # in turns, so that both meet the same noise
            started = time.process_time()
            own.sweep(sweeps // 10)
            between = time.process_time()
            peer.train(sweeps // 10, workers=1, callback_interval=sweeps)
            own_seconds += between - started
            peer_seconds += time.process_time() - between
        each = 1e9 / sweeps / tokens
        print(
            f"| {topics} | {own_seconds * each:.1f} | {peer_seconds * each:.1f} "
            f"| {peer_seconds / own_seconds:.1f} "
            f"| {own_log_joint(own):.3f} | {peer_log_joint(peer):.3f} |"
        )


def peer_topics(peer: tomotopy.LDAModel) -> Fixed:
    counts, names = [Counter[str]() for _ in range(peer.k)], list(peer.vocabs)
    for doc in peer.docs:
        for word, topic in zip(doc.words, doc.topics, strict=True):
            counts[topic][names[word]] += 1
    return fixed_topics(counts, [ALPHA_TOPICS] * peer.k, ALPHA_WORDS)


def held_out_nats(texts: list[str], topics: int, seed: int, sweeps: int) -> list[float]:
    """After one online pass, after settling, and for the peer; all by the same estimator."""
    is_held_out = np.random.default_rng(seed).random(len(texts)) < 0.2
    training = [text for text, held in zip(texts, is_held_out, strict=True) if not held]
    held_out = [text.split() for text, held in zip(texts, is_held_out, strict=True) if held]
    settings = TopicSettings(count=topics, alpha_words=ALPHA_WORDS, alpha_topics=ALPHA_TOPICS)
    learner = learner_of_lines(settings, seed, [])
    for text in training:
        wordings = learner.wordings.enter([text])
        learner.wordings.table["lines"][wordings] += 1  # or they would be revised as bursts
        learner.offer_lines(wordings)
        learner.keep_up()
    online = learner.reservoir.fixed().complete(held_out)
    learner.settle()
    peer = peer_model([text.split() for text in training], topics, seed)
    peer.train(sweeps, workers=1)
    scores = (
        online,
        learner.reservoir.fixed().complete(held_out),
        peer_topics(peer).complete(held_out),
    )
    assert len({len(chances) for chances in scores}) == 1, "the same words must be scored"
    return [-chances.mean() for chances in scores]


def perplexity(files: list[Path], counts: list[int], sweeps: int) -> None:
    print("| Log | Wordings | Topics | One pass | Settled | tomotopy | One pass against tomotopy |")
    print("|---" * 7 + "|")
    for file in files:
        texts = read_shapes([str(file)], Settings(engine="lda"))[0]
        for topics in counts if len(texts) >= MIN_SHAPES else ():
            runs = [held_out_nats(texts, topics, seed, sweeps) for seed in range(1, 11)]
            online, settled, peer = np.exp(np.mean(runs, axis=0))
            print(
                f"| {file.stem} | {len(texts):,} | {topics} | {online:.1f} | {settled:.1f} "
                f"| {peer:.1f} | {online / peer - 1:+.1%} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["speed", "perplexity"])
    parser.add_argument("logs", type=Path, help="a folder of *.log files")
    parser.add_argument("--topics", type=int, nargs="+")
    parser.add_argument("--sweeps", type=int)
    parser.add_argument("--lines", type=int, default=1000, help="of each log, for speed")
    parser.add_argument("--shuffle", action="store_true", help="mix the lines, for speed")
    given = parser.parse_args()
    files = sorted(given.logs.glob("*.log"))
    if given.measure == "speed":
        speed(files, given.topics or [20, 64, 256], given.sweeps or 500, given.lines, given.shuffle)
    else:
        perplexity(files, given.topics or [20], given.sweeps or 1000)


if __name__ == "__main__":
    main()
