groups:
  - name: rffi
    rules:
      # The sensor is named in an annotation. As a label, it would make a new alert whenever
      # another sensor became the loudest.
      - alert: WifiAttack
        expr: max by (alert, subject) (rffi_incident_level_dbfs{status="new"})
        annotations:
          summary: >-
            {{ $labels.alert }} on {{ or $labels.subject "the air" }}
            {{- $levels := printf "rffi_incident_level_dbfs{alert=%q, subject=%q}" $labels.alert $labels.subject }}
            {{- range $rank, $sensor := printf "sort_desc(max by (instance) (%s))" $levels | query }}
            {{- if $rank }}, then{{ else }}: loudest at{{ end }}
            {{ $sensor.Labels.instance }} ({{ printf "%.0f" $sensor.Value }} dBFS)
            {{- end }}

      # One alert for both causes, so that a deaf sensor which then stops is not told twice.
      - alert: SensorSilent
        expr: max by (instance) (up{job="rffi"} == 0 or rffi_hearing == 0)
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} is deaf or does not answer, and guards nothing"
