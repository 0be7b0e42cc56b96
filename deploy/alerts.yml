# Prometheus rules. Scrape each replica's /metrics directly, with a viewer's key, as the job `fleetbook`.

groups:
  - name: fleetbook
    rules:
      - alert: FleetbookDown
        expr: absent(fleetbook_ready{job="fleetbook"} == 1)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No replica is ready. Look at the database first.

      - alert: FleetbookReplicaDown
        expr: up{job="fleetbook"} == 0 or fleetbook_ready{job="fleetbook"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer, or is not ready."

      - alert: FleetbookNoLeader
        expr: max(fleetbook_leader{job="fleetbook"}) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No replica leads, so silent agents do not lapse.

      - alert: FleetbookServerErrors
        expr: >-
          sum by (instance) (rate(fleetbook_http_requests_total{job="fleetbook", status="5xx"}[5m]))
          / sum by (instance) (rate(fleetbook_http_requests_total{job="fleetbook"}[5m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} answers {{ $value | humanizePercentage }} of its requests with a 5xx."

      - alert: FleetbookWriterSaturated
        expr: avg_over_time(fleetbook_store_writer_busy{job="fleetbook"}[10m]) > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is nearly always waiting for the database."

      - alert: FleetbookMassSilence
        expr: max(fleetbook_mass_silence{job="fleetbook"}) == 1
        labels: { severity: critical }
        annotations:
          summary: Most agents have just timed out. Look at the network and the load balancer.

      - alert: FleetbookFolderErrors
        expr: max(fleetbook_fleet_folder_errors{job="fleetbook"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The fleet folder has errors, which `fleetbook check` lists.
