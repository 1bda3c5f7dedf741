from harbor_slurm.features.alerts.service import Alerter as Alerter  # SHIM
