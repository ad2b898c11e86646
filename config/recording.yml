# Sums over a fleet. Hosts that share a catalogue give a cluster or a topic the same id.
groups:
  - name: logtopics-fleet
    rules:
      - record: cluster_level:logtopics_cluster_messages:rate5m
        expr: sum by (cluster, level) (rate(logtopics_cluster_messages_total[5m]))
      - record: instance_level:logtopics_cluster_messages:rate5m
        expr: sum by (job, instance, level) (rate(logtopics_cluster_messages_total[5m]))
      - record: topic:logtopics_topic_messages:rate5m
        expr: sum by (topic) (rate(logtopics_topic_messages_total[5m]))
      # One wording for each id, to join with: hosts may word a template differently.
      - record: cluster:logtopics_cluster_info:top
        expr: topk by (cluster) (1, count by (cluster, template, name) (logtopics_cluster_info)) * 0 + 1
      - record: topic:logtopics_topic_info:top
        expr: topk by (topic) (1, count by (topic, words) (logtopics_topic_info)) * 0 + 1
