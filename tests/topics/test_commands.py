"""The engine through the installed commands."""

import json
import subprocess

import numpy as np
import pytest

from benchmarks.lda_corpora import planted, share_right, subjects
from logtopics.topics.folding import fixed_topics
from logtopics.topics.tuning import Score, estimates, recommend
from tests.daemon import LOGTOPICS
from tests.topics.feeding import quiet_host, stamped


def run(lines, *arguments):
    text = "".join(f"{line}\n" for line in lines)
    return subprocess.run([LOGTOPICS, *arguments, "-"], input=text, capture_output=True, text=True)


@pytest.mark.parametrize(("topics", "least"), [("4", 0.95), ("auto", 0.9)])
def test_subjects_come_out_as_one_topic_each(topics, least):
    lines, labels = subjects(4, 0)
    output = run(lines, "label", "--engine", "lda", "--topics", topics).stdout
    assert share_right(labels, [json.loads(line)["topic"] for line in output.splitlines()]) >= least


def test_tune_finds_the_planted_count():
    lines = planted(5, 1, lines=800)[0]
    result = json.loads(run(lines, "tune", "--counts", "3-7,10", "--format", "json").stdout)
    assert result["recommended"] == 5
    assert [fit["topics"] for fit in result["fits"]] == [3, 4, 5, 6, 7, 10]
    assert all(0 < fit["perplexity_error"] < fit["perplexity"] / 10 for fit in result["fits"])


def test_tune_says_when_its_range_was_too_short():
    output = run(planted(5, 0, lines=300)[0], "tune", "--counts", "1,2", "--chains", "2").stdout
    assert "--topics 2" in output and "--counts tries more" in output


@pytest.mark.parametrize(
    ("lines", "flags", "cause"),
    [
        ([], [], "too few"),
        (planted(1, 0, lines=900, length=1, alpha_words=1)[0], [], "too few words"),
        (["disk full"], ["--counts", "9-3"], "from 1 to 1024"),
    ],
)
def test_tune_refuses_what_it_cannot_judge(lines, flags, cause):
    result = run(lines, "tune", *flags)
    assert result.returncode and cause in result.stderr and "Traceback" not in result.stderr


def test_completion_scores_only_words_that_the_mixture_has_not_seen():
    topics = fixed_topics([{"disk": 50, "full": 50}, {"mail": 100}], [0.01, 0.01], 0.01)
    documents = [["disk", "full"], ["disk", "mail"], ["disk", "unheard"]]
    assert np.exp(topics.complete(documents)) == pytest.approx([0.495, 0.01], abs=0.002)


def test_the_smallest_count_within_one_standard_error_is_recommended():
    nats = {2: (4.0, 4.0), 3: (3.09, 3.09), 4: (3.05, 3.05), 8: (2.9, 3.1)}
    scores = [Score(topics, chain, 100) for topics, chains in nats.items() for chain in chains]
    found = estimates(scores)
    assert (found[-1].deviance, found[-1].deviance_error) == pytest.approx((600, 20))
    assert recommend(found) == 3


def test_a_topic_can_be_named_and_a_catalogue_passes_the_name_on(tmp_path):
    def logtopics(*arguments):
        command = [LOGTOPICS, *arguments, "--state", tmp_path]
        return subprocess.run(command, capture_output=True, text=True)

    run(stamped(quiet_host()), "scan", "--state", tmp_path)
    largest = json.loads(logtopics("topics", "--format=json").stdout)["topics"][0]
    assert logtopics("name", str(largest["id"]), "the post").returncode == 0
    assert " the post, 1 message" in logtopics("topics", "--timeline").stdout
    assert "no topic has the id 999" in logtopics("name", "999", "nothing").stderr
    assert logtopics("export", "--output", tmp_path / "fleet.json").returncode == 0
    other = run(stamped(quiet_host(days=1)), "scan", "--catalogue", tmp_path / "fleet.json")
    assert "the post" in other.stdout
