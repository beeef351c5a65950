# An OpenTelemetry collector that keeps the client's events for `ccfleet status`, `calls` and `simulate`.
#   otelcol-contrib --config collector.yaml
#   ccfleet status /var/lib/otelcol-contrib/claude-code
receivers:
  otlp:
    protocols:
      http:
        # Anyone who reaches this port can report as any host. Put a proxy with TLS and authentication before it.
        endpoint: 127.0.0.1:4318

exporters:
  file:
    path: /var/lib/otelcol-contrib/claude-code/events.jsonl
    create_directory: true
    directory_permissions: "0750"
    # ccfleet reads JSON without `compression`. You may gzip the files that have been rotated.
    format: json
    # Without rotation, the collector empties the file each time it starts.
    rotation:
      max_megabytes: 100
      # 0 keeps every file. The default removes all but the last 100. To keep them for a time, set max_days.
      max_backups: 0

service:
  pipelines:
    logs:
      receivers: [otlp]
      exporters: [file]
  # The collector's own metrics would take a second port.
  telemetry:
    metrics:
      level: none
