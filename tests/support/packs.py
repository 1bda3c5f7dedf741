"""Exports an evidence pack from a simulated fleet, and looks inside it."""

import csv
import io
import json
import re
import shutil
import subprocess
import zipfile

from harbor_slurm.features.export import render
from harbor_slurm.features.export.api import ExportRequest
from tests.support.node import BIN

ANA, BO = 4201, 4202
# Every word that a tenant chose holds CANARY, and no word of Harbor's does.
TENANT = {"name": "canary-<script>job", "user": "canary-ana", "uid": ANA, "account": "canary-lab"}
PEER_ERRORS = """[rank3]: NCCL WARN NET/IB : canary_0:1 Got async event : port error
[rank3]:[E ProcessGroupNCCL.cpp:6] Watchdog caught collective operation timeout: canary Timeout(ms)=1000)
srun: error: canary-host: task 3: Killed
"""
LOST_GPU = "FAILED asserted faulty gpu-off-the-bus n2 gpu5"


class Pack:
    def __init__(self, data):
        self.data = data
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            self.names = archive.namelist()
            self.files = {name.partition("/")[2]: archive.read(name) for name in self.names}
        self.everything = b"\n".join([*map(str.encode, self.names), *self.files.values()]).decode()
        self.page = " ".join(re.sub(r"<[^>]*>", " ", self.files["report.html"].decode()).split())

    def leaks(self):
        text = self.everything.lower()
        places = [text.find(word) for word in ("canary", f"uid {ANA}", "/home", "/scratch", ".out")]
        return [text[max(at - 80, 0) : at + 80] for at in places if at >= 0]

    def json(self, name):
        return json.loads(self.files[name])

    def rows(self, name):
        return list(csv.DictReader(io.StringIO(self.files[name].decode())))

    def saved(self, folder):
        (folder / "pack.zip").write_bytes(self.data)
        return folder / "pack.zip"

    def unpacked(self, folder):
        shutil.unpack_archive(self.saved(folder), folder / "out")
        return next((folder / "out").iterdir())


def export(fleet, job=None, uid=0, **request):
    return Pack(render.archive(fleet.ask(ExportRequest(job and str(job), **request), uid)))


def harbor(*words, status=0, config=None, **how):
    environment = {"PATH": "/nonexistent"} | ({"HARBOR_CONFIG": str(config)} if config else {})
    done = subprocess.run([BIN / "harbor", *words], env=environment, capture_output=True, timeout=120, **how)
    assert done.returncode == status and b"Traceback" not in done.stderr, done.stderr
    return done
