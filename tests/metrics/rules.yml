# For `promtool test rules`: each rule firing, and staying quiet.
rule_files: [../../config/alerts.yml, ../../config/recording.yml]
tests:
  - name: a new error fires without a break over a restart, and then ends
    interval: 1m
    input_series:
      - series: logtopics_novelty_timestamp_seconds{instance="a",novelty="1",cluster="b2",level="error",template="Failed to start <*>",subject="backup.service"}
        values: _ _ 120 120 stale _x6 120x6 stale
    alert_rule_test:
      - {eval_time: 1m, alertname: LogNewError}
      - eval_time: 2m
        alertname: LogNewError
        exp_alerts: &new
          - exp_labels: {severity: warning, instance: a, novelty: "1", cluster: b2, level: error, template: Failed to start <*>, subject: backup.service}
            exp_annotations: {summary: "New error on a: Failed to start <*> (backup.service). Run: logtopics show b2"}
      - {eval_time: 10m, alertname: LogNewError, exp_alerts: *new}
      - {eval_time: 16m, alertname: LogNewError, exp_alerts: *new}
      - {eval_time: 19m, alertname: LogNewError}

  - name: a surge and a stop
    interval: 1m
    input_series:
      - {series: 'logtopics_cluster_surge_ratio{instance="a",cluster="b2",template="cache miss"}', values: _ _ 40 stale}
      - {series: 'logtopics_cluster_missed_period_seconds{instance="a",cluster="c3",template="backup done"}', values: _ _ 86400 stale}
    alert_rule_test:
      - {eval_time: 1m, alertname: LogClusterSurging}
      - {eval_time: 1m, alertname: LogClusterStopped}
      - eval_time: 4m
        alertname: LogClusterSurging
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, cluster: b2, template: cache miss}
            exp_annotations: {summary: "40 times the usual rate on a: cache miss. Run: logtopics show b2"}
      - eval_time: 4m
        alertname: LogClusterStopped
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, cluster: c3, template: backup done}
            exp_annotations: {summary: "Usually every 1d 0h 0m 0s, now missing on a: backup done. Run: logtopics show c3"}
      - {eval_time: 9m, alertname: LogClusterSurging}
      - {eval_time: 9m, alertname: LogClusterStopped}

  - name: a mute ends an alert at once
    interval: 1m
    input_series:
      - {series: 'logtopics_novelty_timestamp_seconds{instance="a",cluster="b2"}', values: 1 stale}
      - {series: 'logtopics_cluster_surge_ratio{instance="a",cluster="b2"}', values: 40 stale}
      - {series: 'logtopics_cluster_missed_period_seconds{instance="a",cluster="b2"}', values: 60 stale}
      - {series: 'logtopics_cluster_muted{instance="a",cluster="b2"}', values: _ 1x5}
    alert_rule_test:
      - {eval_time: 1m, alertname: LogNewError}
      - {eval_time: 1m, alertname: LogClusterSurging}
      - {eval_time: 1m, alertname: LogClusterStopped}

  - name: a template widens during a surge and a stop
    interval: 1m
    input_series:
      - {series: 'logtopics_cluster_surge_ratio{instance="a",cluster="b2",template="miss on db"}', values: 40 40 stale}
      - {series: 'logtopics_cluster_surge_ratio{instance="a",cluster="b2",template="miss on <*>"}', values: _ _ 40x8 stale}
      - {series: 'logtopics_cluster_missed_period_seconds{instance="a",cluster="c3",template="tick"}', values: 60 60 stale}
      - {series: 'logtopics_cluster_missed_period_seconds{instance="a",cluster="c3",template="tick",name="beat"}', values: _ _ 60x8 stale}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname=~"LogCluster.*"}[1h])
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="LogClusterSurging",alertstate="firing",severity="warning",instance="a",cluster="b2",template="miss on db"}', value: 16}
          - {labels: '{alertname="LogClusterStopped",alertstate="firing",severity="warning",instance="a",cluster="c3",template="tick"}', value: 16}

  - name: targets with a cluster label of their own
    interval: 1m
    input_series:
      - {series: 'logtopics_cluster_muted{instance="a",cluster="prod",exported_cluster="m9"}', values: 1x5}
      - {series: 'logtopics_novelty_timestamp_seconds{instance="a",cluster="prod",exported_cluster="m9"}', values: 1x5}
      - {series: 'logtopics_novelty_timestamp_seconds{instance="a",cluster="prod",exported_cluster="b2",level="error",template="t"}', values: 1x5}
      - {series: 'logtopics_novelty_timestamp_seconds{instance="a",cluster="prod",exported_cluster="other",level="error",template="t"}', values: 1x5}
      - {series: 'logtopics_cluster_surge_ratio{instance="a",cluster="prod",exported_cluster="m9"}', values: 40x5}
      - {series: 'logtopics_cluster_surge_ratio{instance="a",cluster="test",exported_cluster="m9",template="t"}', values: 40x5}
      - {series: 'logtopics_cluster_missed_period_seconds{instance="a",cluster="prod",exported_cluster="c3",template="t"}', values: 60x5}
      - {series: 'logtopics_cluster_messages_total{instance="a",cluster="prod",exported_cluster="b2",level="info"}', values: 0+60x5}
      - {series: 'logtopics_cluster_messages_total{instance="a",cluster="test",exported_cluster="b2",level="info"}', values: 0+60x5}
      - {series: 'logtopics_cluster_messages_total{instance="b",cluster="b2",level="info"}', values: 0+60x5}
      - {series: 'logtopics_cluster_info{instance="a",cluster="prod",exported_cluster="b2",template="t"}', values: 1x5}
      - {series: 'logtopics_cluster_info{instance="a",cluster="test",exported_cluster="b2",template="t"}', values: 1x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: LogNewError
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, cluster: prod, exported_cluster: b2, level: error, template: t}
            exp_annotations: {summary: "New error on a: t. Run: logtopics show b2"}
          - exp_labels: {severity: warning, instance: a, cluster: prod, exported_cluster: other, level: error, template: t}
            exp_annotations: {summary: "New error on a: t. Run: logtopics changes"}
      - eval_time: 2m
        alertname: LogClusterSurging
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, cluster: test, exported_cluster: m9, template: t}
            exp_annotations: {summary: "40 times the usual rate on a: t. Run: logtopics show m9"}
      - eval_time: 2m
        alertname: LogClusterStopped
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, cluster: prod, exported_cluster: c3, template: t}
            exp_annotations: {summary: "Usually every 1m 0s, now missing on a: t. Run: logtopics show c3"}
    promql_expr_test:
      - expr: cluster_level:logtopics_cluster_messages:rate5m * on (cluster) group_left (template) cluster:logtopics_cluster_info:top
        eval_time: 5m
        exp_samples: [{labels: '{cluster="b2",level="info",template="t"}', value: 3}]

  - name: a route is slow, two surge, and a step is missing
    interval: 1m
    input_series:
      - {series: 'logtopics_cluster_slowdown_ratio{instance="a",cluster="b2",incident="inc-x",subject="/cart"}', values: 40 stale}
      - {series: 'logtopics_cluster_surge_ratio{instance="a",cluster="b2",incident="inc-x",subject="/cart"}', values: 9 stale}
      - {series: 'logtopics_cluster_surge_ratio{instance="a",cluster="b2",incident="inc-x",subject="/pay"}', values: 9 stale}
      - {series: 'logtopics_cluster_missed_steps{instance="a",cluster="c3",incident="inc-y",template="sent"}', values: 1 stale}
    alert_rule_test:
      - eval_time: 2m
        alertname: LogClusterSlow
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, cluster: b2, incident: inc-x, subject: /cart}
            exp_annotations: {summary: "40 times as slow as usual on a: /cart. Run: logtopics show b2"}
      - eval_time: 2m
        alertname: LogStepMissing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, cluster: c3, incident: inc-y, template: sent}
            exp_annotations: {summary: "A job on a began, and did not log: sent. Run: logtopics show c3"}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LogClusterSurging"})
        eval_time: 2m
        exp_samples: [{labels: "{}", value: 2}]

  - name: an incident is one alert, while its summary grows and its findings come and go
    interval: 1m
    input_series:
      - {series: 'logtopics_novelty_timestamp_seconds{instance="a",cluster="b2",incident="inc-x"}', values: 0x14 stale}
      - {series: 'logtopics_cluster_surge_ratio{instance="a",cluster="c3",incident="inc-x"}', values: _x10 40x9 stale}
      - {series: 'logtopics_incident_info{instance="a",team="db",incident="inc-x",cause="b2",summary="Full.",findings="f"}', values: 1x9 stale}
      - {series: 'logtopics_incident_info{instance="a",team="db",incident="inc-x",cause="b2",summary="Full; 5xx.",findings="f | g"}', values: _x10 1x9 stale}
    alert_rule_test:
      - eval_time: 12m
        alertname: LogIncident
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, team: db, incident: inc-x, cause: b2}
            exp_annotations: {summary: "a: Full; 5xx. Run: logtopics show inc-x", description: f | g}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="LogIncident"}[1h])
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="LogIncident",alertstate="firing",severity="warning",instance="a",team="db",incident="inc-x",cause="b2"}', value: 25}

  - name: an error that is new on three hosts, and one on two
    interval: 1m
    input_series:
      - {series: 'logtopics_novelty_timestamp_seconds{instance="a",cluster="b2",program="p",template="t",novelty="1"}', values: 1x5}
      - {series: 'logtopics_novelty_timestamp_seconds{instance="a",cluster="b2",program="p",template="t",novelty="2"}', values: 1x5}
      - {series: 'logtopics_novelty_timestamp_seconds{instance="b",cluster="b2",program="p",template="t"}', values: 1x5}
      - {series: 'logtopics_novelty_timestamp_seconds{instance="c",cluster="prod",exported_cluster="b2",program="p",template="t"}', values: 1x5}
      - {series: 'logtopics_novelty_timestamp_seconds{instance="a",cluster="c3"}', values: 1x5}
      - {series: 'logtopics_novelty_timestamp_seconds{instance="b",cluster="c3"}', values: 1x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: LogNewErrorOnManyHosts
        exp_alerts:
          - exp_labels: {severity: warning, cause: b2}
            exp_annotations: {summary: "New on 3 hosts: p: t. Run on any of them: logtopics show b2"}

  - name: topics, once learning is over
    interval: 1m
    input_series:
      - {series: 'logtopics_learning{instance="a"}', values: 1x20 0x60}
      - {series: 'logtopics_topic_shift_ratio{instance="a"}', values: 0.6x40 0.1x40}
      - {series: 'logtopics_surprise{instance="a"}', values: 9x40 5x40}
      - {series: 'logtopics_messages_total{instance="a"}', values: 0+100x80}
      - {series: 'logtopics_usual_surprise{instance="a"}', values: 4x80}
      - {series: 'logtopics_topic_messages_total{instance="a",topic="1"}', values: 0+100x80}
      - {series: 'logtopics_incident_info{instance="a",incident="inc-x"}', values: _x28 1x20}
      # Prometheus was down when the words changed, so the old ones never went stale.
      - {series: 'logtopics_topic_info{instance="a",topic="1",words="disk"}', values: 1x32}
      - {series: 'logtopics_topic_info{instance="a",topic="1",words="disk full"}', values: _x34 1x40}
    alert_rule_test:
      - {eval_time: 19m, alertname: LogTopicsShifted}
      - {eval_time: 19m, alertname: LogMessagesSurprising}
      - eval_time: 35m
        alertname: LogTopicsShifted
        exp_alerts:
          - exp_labels: {severity: info, instance: a, incident: inc-x}
            exp_annotations: {summary: "The topic mix on a has shifted. Now mostly: disk full. Run: logtopics topics --since 15m"}
      - eval_time: 35m
        alertname: LogMessagesSurprising
        exp_alerts:
          - exp_labels: {severity: info, instance: a, incident: inc-x}
            exp_annotations: {summary: "Messages on a are 5.0 bits a word more surprising than usual. Run: logtopics changes --since 15m"}
      - eval_time: 27m
        alertname: LogMessagesSurprising
        exp_alerts:
          - exp_labels: {severity: info, instance: a}
            exp_annotations: {summary: "Messages on a are 5.0 bits a word more surprising than usual. Run: logtopics changes --since 15m"}
      - {eval_time: 70m, alertname: LogTopicsShifted}
      - {eval_time: 70m, alertname: LogMessagesSurprising}

  - name: health, through a short upset and a long one
    interval: 1m
    input_series:
      - {series: 'up{job="logtopics",instance="a"}', values: 1 0 0 1x7 0x10}
      - {series: 'logtopics_source_lag_seconds{instance="a",source="journal"}', values: 0 90 90 0x7 90x10}
      - {series: 'logtopics_source_unreadable{instance="a",source="journal"}', values: 0 1 1 0x7 1x10}
      - {series: 'logtopics_overflow_messages_total{instance="a"}', values: 0x10 5+5x10}
      - {series: 'logtopics_commit_failures_total{instance="a"}', values: 0 1x9 2+60x10}
    alert_rule_test:
      - {eval_time: 2m, alertname: LogtopicsDown}
      - {eval_time: 2m, alertname: LogtopicsBehind}
      - {eval_time: 2m, alertname: LogtopicsCannotRead}
      - {eval_time: 2m, alertname: LogtopicsOverflowing}
      - {eval_time: 2m, alertname: LogtopicsCannotCommit}
      - eval_time: 19m
        alertname: LogtopicsDown
        exp_alerts:
          - exp_labels: {severity: critical, job: logtopics, instance: a}
            exp_annotations: {summary: "logtopics does not answer on a. Run: systemctl status logtopics"}
      - eval_time: 19m
        alertname: LogtopicsBehind
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, source: journal}
            exp_annotations: {summary: "logtopics on a is behind with journal. Run: logtopics status"}
      - eval_time: 19m
        alertname: LogtopicsCannotRead
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, source: journal}
            exp_annotations: {summary: "logtopics on a cannot read journal. Run: logtopics status"}
      - eval_time: 19m
        alertname: LogtopicsOverflowing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "logtopics on a has no room for some new messages. Run: logtopics status"}
      - eval_time: 19m
        alertname: LogtopicsCannotCommit
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "logtopics on a cannot write its state. Run: journalctl -u logtopics"}
