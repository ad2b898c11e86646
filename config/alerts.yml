# Alert rules for logtopics. docs/alerts.md explains each. They expect the job name "logtopics".
#
# If a target has a label "cluster" of its own, Prometheus renames ours to "exported_cluster".
groups:
  - name: logtopics-messages
    rules:
      # The daemon shows a novelty for 900 s after its first scrape. The second term carries the
      # alert over a restart, and ends at the same moment, so that it fires once.
      - alert: LogNewError
        expr: >-
          (logtopics_novelty_timestamp_seconds
            or max_over_time(logtopics_novelty_timestamp_seconds[15m]) > time() - 900)
          unless on (job, instance, cluster, exported_cluster)
            last_over_time(logtopics_cluster_muted[2m])
        labels:
          severity: warning
        annotations:
          summary: >-
            New {{ $labels.level }} on {{ $labels.instance }}: {{ $labels.template }}
            {{- if $labels.subject }} ({{ $labels.subject }}){{ end }}. Run: logtopics
            {{ with or $labels.exported_cluster $labels.cluster -}}
            {{ if eq . "other" }}changes{{ else }}show {{ . }}{{ end }}{{ end }}

      # These two keep the template and the name with which they began to fire. Otherwise a
      # cluster that is given a name would start a second alert.
      - alert: LogClusterSurging
        expr: >-
          max without (template, name) (max_over_time(logtopics_cluster_surge_ratio[5m]))
          * on (job, instance, cluster, exported_cluster, incident, subject) group_left (template, name)
            topk by (job, instance, cluster, exported_cluster, incident, subject) (1,
              ALERTS{alertname="LogClusterSurging"}
              or on (job, instance, cluster, exported_cluster, incident, subject)
              max_over_time(logtopics_cluster_surge_ratio[5m]) ^ 0)
          unless on (job, instance, cluster, exported_cluster)
            last_over_time(logtopics_cluster_muted[2m])
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $value | printf "%.0f" }} times the usual rate on {{ $labels.instance }}:
            {{ $labels.template }}{{ with $labels.subject }} ({{ . }}){{ end }}. Run: logtopics
            show {{ or $labels.exported_cluster $labels.cluster }}

      - alert: LogClusterStopped
        expr: >-
          max without (template, name) (max_over_time(logtopics_cluster_missed_period_seconds[5m]))
          * on (job, instance, cluster, exported_cluster, incident, subject) group_left (template, name)
            topk by (job, instance, cluster, exported_cluster, incident, subject) (1,
              ALERTS{alertname="LogClusterStopped"}
              or on (job, instance, cluster, exported_cluster, incident, subject)
              max_over_time(logtopics_cluster_missed_period_seconds[5m]) ^ 0)
          unless on (job, instance, cluster, exported_cluster)
            last_over_time(logtopics_cluster_muted[2m])
        labels:
          severity: warning
        annotations:
          summary: >-
            Usually every {{ $value | humanizeDuration }}, now missing on {{ $labels.instance }}:
            {{ $labels.template }}. Run: logtopics
            show {{ or $labels.exported_cluster $labels.cluster }}

      - alert: LogClusterSlow
        expr: >-
          max without (name) (max_over_time(logtopics_cluster_slowdown_ratio[5m]))
          unless on (job, instance, cluster, exported_cluster)
            last_over_time(logtopics_cluster_muted[2m])
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $value | printf "%.0f" }} times as slow as usual on {{ $labels.instance }}:
            {{ or $labels.subject $labels.template }}. Run: logtopics
            show {{ or $labels.exported_cluster $labels.cluster }}

      - alert: LogStepMissing
        expr: >-
          max without (name) (max_over_time(logtopics_cluster_missed_steps[5m]))
          unless on (job, instance, cluster, exported_cluster)
            last_over_time(logtopics_cluster_muted[2m])
        labels:
          severity: warning
        annotations:
          summary: >-
            A job on {{ $labels.instance }} began, and did not log: {{ $labels.template }}.
            Run: logtopics show {{ or $labels.exported_cluster $labels.cluster }}

      # One alert for all of the above that belong together. config/alertmanager.yml notifies of
      # it alone. The summary grows with the incident, so it is looked up, and is no label.
      - alert: LogIncident
        expr: >-
          max without (summary, findings) (logtopics_incident_info
            or last_over_time(logtopics_incident_info[20m]) and on (job, instance, incident)
              ALERTS{alertname=~"LogNewError|LogCluster.*|LogStepMissing"})
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }}:
            {{ with printf "logtopics_incident_info{instance=%[1]q,incident=%[2]q} or on () last_over_time(logtopics_incident_info{instance=%[1]q,incident=%[2]q}[20m])" $labels.instance $labels.incident | query }}
            {{- . | first | label "summary" }}{{ end }} Run: logtopics show {{ $labels.incident }}
          description: >-
            {{ with printf "logtopics_incident_info{instance=%q,incident=%q}" $labels.instance $labels.incident | query }}
            {{- . | first | label "findings" }}{{ end }}

      # These two gauges move only when messages come, so silence must not hold them high.
      # They take the id of an incident, while there is one.
      - alert: LogTopicsShifted
        expr: >-
          (logtopics_topic_shift_ratio > 0.3)
          * on (job, instance) group_left (incident) (topk by (job, instance) (1,
            logtopics_incident_info) or on (job, instance) logtopics_messages_total ^ 0)
          and on (job, instance) rate(logtopics_messages_total[5m]) > 0
          unless on (job, instance) logtopics_learning == 1
        for: 5m
        labels:
          severity: info
        annotations:
          summary: >-
            The topic mix on {{ $labels.instance }} has shifted.
            {{- with printf "topk(1, rate(logtopics_topic_messages_total{instance=%q}[10m]) * on (job, instance, topic) group_left (words) topk by (job, instance, topic) (1, timestamp(logtopics_topic_info)) ^ 0)" $labels.instance | query }}
            Now mostly: {{ . | first | label "words" }}.{{ end }}
            Run: logtopics topics --since 15m

      - alert: LogMessagesSurprising
        expr: >-
          (logtopics_surprise - logtopics_usual_surprise > 1.5)
          * on (job, instance) group_left (incident) (topk by (job, instance) (1,
            logtopics_incident_info) or on (job, instance) logtopics_messages_total ^ 0)
          and on (job, instance) rate(logtopics_messages_total[5m]) > 0
          unless on (job, instance) logtopics_learning == 1
        for: 5m
        labels:
          severity: info
        annotations:
          summary: >-
            Messages on {{ $labels.instance }} are {{ $value | printf "%.1f" }} bits a word more
            surprising than usual. Run: logtopics changes --since 15m

  - name: logtopics-fleet-messages
    rules:
      # Hosts give the same message the same id.
      - alert: LogNewErrorOnManyHosts
        expr: >-
          count by (job, cause) (count by (job, cause, instance) (label_replace(label_replace(
            max_over_time(logtopics_novelty_timestamp_seconds{cluster!="other",exported_cluster!="other"}[2m]),
            "cause", "$1", "cluster", "(.*)"), "cause", "$1", "exported_cluster", "(.+)"))) >= 3
        labels:
          severity: warning
        annotations:
          summary: >-
            New on {{ $value }} hosts:
            {{ with printf "logtopics_novelty_timestamp_seconds{cluster=%q} or logtopics_novelty_timestamp_seconds{exported_cluster=%[1]q}" $labels.cause | query }}
            {{- with first . }}{{ with label "program" . }}{{ . }}: {{ end }}{{ label "template" . }}{{ end }}{{ end }}.
            Run on any of them: logtopics show {{ $labels.cause }}

  - name: logtopics-health
    rules:
      - alert: LogtopicsDown
        expr: up{job="logtopics"} == 0 or absent(up{job="logtopics"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            logtopics does not answer{{ with $labels.instance }} on {{ . }}{{ end }}.
            Run: systemctl status logtopics

      - alert: LogtopicsBehind
        expr: logtopics_source_lag_seconds > 60
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            logtopics on {{ $labels.instance }} is behind with {{ $labels.source }}.
            Run: logtopics status

      - alert: LogtopicsOverflowing
        expr: increase(logtopics_overflow_messages_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: >-
            logtopics on {{ $labels.instance }} has no room for some new messages.
            Run: logtopics status

      - alert: LogtopicsCannotRead
        expr: logtopics_source_unreadable > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            logtopics on {{ $labels.instance }} cannot read {{ $labels.source }}.
            Run: logtopics status

      - alert: LogtopicsCannotCommit
        expr: increase(logtopics_commit_failures_total[2m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            logtopics on {{ $labels.instance }} cannot write its state.
            Run: journalctl -u logtopics
