# Alertmanager's settings. Put your own mail, chat or pager in the place of the webhook.
route:
  receiver: people
  # An attack may take several addresses and SSIDs, and is one notification all the same.
  group_by: [alertname]
  # Two of Prometheus's intervals and a little, in which every sensor has its say.
  group_wait: 35s
  group_interval: 1m
  repeat_interval: 4h
receivers:
  - name: people
    webhook_configs: [{ url: "http://127.0.0.1:9099/" }]
