"""Drives a topic model as the pipeline does."""

import numpy as np

from logtopics.settings import TopicSettings
from logtopics.topics.model import TopicModel
from logtopics.topics.view import TopicView

DAY = 86_400


class Host:
    def __init__(self, seed=0, **settings):
        self.model = TopicModel(TopicSettings(**settings), seed)
        self.shapes, self.records, self.now = {}, {}, 1_700_000_000

    def feed(self, lines, batch=100, seconds=1):
        """Returns the topic that each line had on arrival. `seconds` pass with each batch."""
        topics = []
        for start in range(0, len(lines), batch):
            part = lines[start : start + batch]
            new = [line for line in dict.fromkeys(part) if line not in self.shapes]
            first = max(self.shapes.values(), default=-1) + 1
            self.shapes |= {line: first + offset for offset, line in enumerate(new)}
            self.model.add([self.shapes[line] for line in new], new)
            self.now += seconds
            numbers = [self.shapes[line] for line in part]
            self.model.observe(*np.unique(numbers, return_counts=True), self.now)
            topics += self.topics(part)
        return topics

    def topics(self, lines):
        return self.model.topic_of[[self.shapes[line] for line in lines]].tolist()

    def commit(self):
        changed = self.model.changed_records()
        self.records |= changed
        return changed

    def restart(self, **settings):
        self.commit()
        self.model = TopicModel(TopicSettings(**settings), 0, self.records)

    def view(self):
        self.commit()
        return TopicView(self.records)
