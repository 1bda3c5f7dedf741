"""`/metrics`: the fleet's state and totals, for Prometheus."""
