# The scrape job for the DaemonSet. The instance is the node, so it outlasts a pod of the daemon.
scrape_configs:
  - job_name: logtopics
    # Where a target has a namespace or a container, ours must win: they name what was logging.
    honor_labels: true
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [logtopics]
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name]
        regex: logtopics
        action: keep
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: instance
