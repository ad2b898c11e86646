# An Alertmanager that sends one notification for each incident. Put your own receiver in.
route:
  receiver: on-call
  group_by: [alertname, instance, incident]
  group_wait: 10s
  group_interval: 5m
  repeat_interval: 1d
  routes:
    # One fault that reaches many hosts often brings several new errors.
    - matchers: ['alertname = "LogNewErrorOnManyHosts"']
      group_by: [alertname]
    # A shift of topics is worth a look, and no page.
    - matchers: ['severity = "info"']
      receiver: nobody
    # A finding may fire some seconds before its incident, which waits to learn what came before.
    - matchers: ['alertname != "LogIncident"', 'incident != ""']
      receiver: nobody

inhibit_rules:
  # An incident speaks for its findings.
  - source_matchers: ['alertname = "LogIncident"']
    target_matchers: ['alertname != "LogIncident"', 'incident != ""']
    equal: [instance, incident]
  # And the fleet speaks for its hosts.
  - source_matchers: ['alertname = "LogNewErrorOnManyHosts"']
    target_matchers: ['alertname = "LogIncident"']
    equal: [cause]

receivers:
  - name: nobody
  - name: on-call
    webhook_configs:
      - url: http://127.0.0.1:5001/
        send_resolved: false
