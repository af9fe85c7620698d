# Prometheus rules that compare the last week's cases with those that each model was trained on.
groups:
  - name: hailodds-drift
    rules:
      # A model's series begin at its first use, and increase() would miss their first counts.
      - record: hailodds:drift_cases:week
        expr: |
          sum by (model, kind, variable, bin) (
            (hailodds_drift_cases_total unless hailodds_drift_cases_total offset 7d)
            or increase(hailodds_drift_cases_total[7d])
          )

      # Half a case more in each bin keeps the logarithm finite.
      - record: hailodds:drift_share:week
        expr: |
          (hailodds:drift_cases:week + 0.5) / ignoring (bin) group_left
          sum without (bin) (hailodds:drift_cases:week + 0.5)

      - record: hailodds:drift_training_share
        expr: clamp_min(max by (model, kind, variable, bin) (hailodds_drift_training_share), 0.001)

      # The population stability index. By convention under 0.1 is no change, and over 0.25 a large one.
      - record: hailodds:stability_index:week
        expr: |
          sum without (bin) (
            (hailodds:drift_share:week - hailodds:drift_training_share)
            * ln(hailodds:drift_share:week / hailodds:drift_training_share)
          )

      # Chance alone gives about 9 ÷ the number of independent cases.
      - alert: HailoddsDrift
        expr: hailodds:stability_index:week > 0.25 and sum without (bin) (hailodds:drift_cases:week) >= 150
        for: 15m
        annotations:
          summary: "{{ $labels.variable }} has drifted from what {{ $labels.model }} was trained on"

      - alert: HailoddsReloadFailed
        expr: increase(hailodds_reloads_total{result="failed"}[15m]) > 0
        annotations:
          summary: A new bundle is damaged, and the old one still serves. The log names it.
