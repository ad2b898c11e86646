"""The values of messages: which route, which process, how slow.

`keeper` picks them out and stores them, `reader` gives them back for a cluster and a period, and
`mining.line_values` gives those of one line. `logtopics.signals.values` judges them.

    reader = ValueReader.of_snapshot(snapshot)  # or ValueReader.of_pipeline(pipeline)
    now, before = reader.between(since, until), reader.between(since - 3600, since)
    for place in now.places(template, series):  # the numbers of the cluster's series
        place.counts.most_common(5), place.numbers.quantile(0.95), place.by_route
    now.timed_series  # those with a duration
"""
