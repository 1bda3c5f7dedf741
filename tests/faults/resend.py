"""Runs on the lab's head: `resend.py FILE...` sends bundles again, and prints those that the server takes for new."""

import sys
from pathlib import Path

from harbor_slurm import config
from harbor_slurm.client import http

settings = config.load()
for path in sys.argv[1:]:
    if http.post(settings, "bundle", Path(path).read_bytes())["new"]:
        print(path)
