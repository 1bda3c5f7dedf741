"""A real Prometheus on loopback."""

import json
import shutil
import subprocess
import urllib.request

import pytest

from tests.support import vllm
from tests.support.loopback import reserved_port
from tests.support.waiting import until


def exposition_name(labels):
    def quoted(value):
        return value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")

    inner = ",".join(f'{key}="{quoted(value)}"' for key, value in labels.items() if key != "__name__")
    return f"{labels['__name__']}{{{inner}}}"


class LocalPrometheus:
    """A context manager. It skips the test where Prometheus is not installed."""

    def __init__(self, folder, scrape=(), every="1s"):
        if not (shutil.which("prometheus") and shutil.which("promtool")):
            pytest.skip("prometheus and promtool are not installed")
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.address, self.process = folder, f"127.0.0.1:{reserved_port()}", None
        self.url = f"http://{self.address}"
        jobs = [{"job_name": "simulated", "static_configs": [{"targets": list(scrape)}]}] if scrape else []
        config = {"global": {"scrape_interval": every}, "scrape_configs": jobs}
        (folder / "prometheus.yml").write_text(json.dumps(config))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = [
            "prometheus",
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            "--storage.tsdb.retention.time=100y",
            "--scrape.discovery-reload-interval=100ms",  # or the first scrape waits 5 s
            f"--web.listen-address={self.address}",
        ]
        with open(self.folder / "prometheus.log", "ab") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        try:
            until(self._ready, every=0.05)
        except BaseException:
            self.stop()
            raise

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def backfill(self, series):
        """Adds [(labels, [(time, value)])]. It restarts on the same port, since new blocks load only once a minute."""
        with open(self.folder / "backfill.om", "w") as file:
            for labels, points in series:
                name = exposition_name(labels)
                file.writelines(f"{name} {value} {at:.3f}\n" for at, value in points)
            file.write("# EOF\n")
        self.stop()
        command = "promtool tsdb create-blocks-from openmetrics --max-block-duration=1000h backfill.om data"
        subprocess.run(command.split(), cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        self.start()

    def write_vllm(self, nodes, start, end, profile=vllm.steady, **options):
        """Simulated traffic, as `vllm.simulate` makes it."""
        self.backfill(vllm.simulate(nodes, start, end, profile, **options))

    def _ready(self):
        if self.process.poll() is not None:
            raise RuntimeError((self.folder / "prometheus.log").read_text()[-2000:])
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{self.url}/-/ready", timeout=5):
                return True
        except OSError:
            return False
