# Sums over a fleet. Hosts that share a catalogue give a cluster or a topic the same id.
#
# If a target has a label "cluster" of its own, Prometheus renames ours to "exported_cluster".
# Here it gets its name back; "target" keeps the series apart until they are summed.
groups:
  - name: logtopics-fleet
    rules:
      - record: cluster_level:logtopics_cluster_messages:rate5m
        expr: >-
          sum by (cluster, level) (label_replace(label_replace(
            rate(logtopics_cluster_messages_total[5m]),
            "target", "$1", "cluster", "(.*)"), "cluster", "$1", "exported_cluster", "(.+)"))
      - record: instance_level:logtopics_cluster_messages:rate5m
        expr: sum by (job, instance, level) (rate(logtopics_cluster_messages_total[5m]))
      - record: topic:logtopics_topic_messages:rate5m
        expr: sum by (topic) (rate(logtopics_topic_messages_total[5m]))
      # One wording for each id, to join with: hosts may word a template differently.
      - record: cluster:logtopics_cluster_info:top
        expr: >-
          topk by (cluster) (1, count by (cluster, template, name) (label_replace(label_replace(
            logtopics_cluster_info,
            "target", "$1", "cluster", "(.*)"), "cluster", "$1", "exported_cluster", "(.+)"))) ^ 0
      - record: topic:logtopics_topic_info:top
        expr: topk by (topic) (1, count by (topic, words) (logtopics_topic_info)) ^ 0
