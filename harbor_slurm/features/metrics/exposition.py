from harbor_slurm.features.metrics.routes import register as register  # SHIM
from harbor_slurm.features.metrics.service import CACHE_FOR

FRESH_FOR = CACHE_FOR
