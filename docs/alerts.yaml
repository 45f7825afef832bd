# Example Prometheus rules for seawall-micrometer's meters. Fit the thresholds to your service.
groups:
  - name: seawall
    rules:
      - alert: DependencyBreakerOpen
        expr: max_over_time(seawall_guard_breaker_state{state="closed"}[2m]) == 0 and on (job, instance, guard) max_over_time(seawall_guard_breaker_state{state="open"}[2m]) == 1
        labels: {severity: page}
        annotations: {summary: "Calls to {{ $labels.guard }} have been refused for two minutes"}
      - alert: PartOfDependencyOut
        expr: seawall_guard_part_out_seconds{state!="taken-out"} > 300
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.part }} of {{ $labels.guard }} has been {{ $labels.state }} for five minutes"}
      - alert: DependencyFailing
        expr: sum by (job, guard) (rate(seawall_guard_calls_total{outcome=~"failure|timeout"}[5m])) / sum by (job, guard) (rate(seawall_guard_calls_total[5m])) > 0.05
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "Over 5% of the calls to {{ $labels.guard }} fail or time out"}
      - alert: AbandonedWorkHoldsPermits
        expr: seawall_guard_abandoned / seawall_guard_bulkhead_limit > 0.5
        for: 2m
        labels: {severity: ticket}
        annotations: {summary: "Work for {{ $labels.guard }} ignores its timeout; give it a cancel hook"}
      - alert: CriticalRequestsShed
        expr: rate(seawall_shedder_shed_total{priority="critical"}[2m]) > 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.shedder }} is shedding critical requests; add capacity"}
      - alert: MessagesDeadLettered
        expr: increase(seawall_consumer_dead_lettered_total[15m]) > 0
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.consumer }} has dead letters"}
      - alert: RecordsMissed
        expr: increase(seawall_consumer_missed_total[10m]) > 0
        labels: {severity: page}
        annotations: {summary: "Kafka deleted records before {{ $labels.consumer }} handled them"}
      - alert: OutboxStuck
        expr: seawall_outbox_oldest_age_seconds > 300 or seawall_outbox_parked > 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "Messages in outbox {{ $labels.outbox }} are not being published"}
