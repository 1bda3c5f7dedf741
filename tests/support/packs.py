"""Exports an evidence pack from a simulated fleet, and looks inside it."""

import csv
import io
import json
import re
import shutil
import zipfile

from harbor_slurm.features.export import render
from harbor_slurm.features.export.api import ExportRequest
from harbor_slurm.features.verify.api import VerifyRequest

ANA, BO = 4201, 4202
# Every word that a tenant chose holds CANARY, and no word of Harbor's does.
TENANT = {"name": "canary-<script>job", "user": "canary-ana", "uid": ANA, "account": "canary-lab"}
PEER_ERRORS = """[rank3]: NCCL WARN NET/IB : canary_0:1 Got async event : port error
[rank3]:[E ProcessGroupNCCL.cpp:6] Watchdog caught collective operation timeout: canary Timeout(ms)=1000)
srun: error: canary-host: task 3: Killed
"""
LOST_GPU = "FAILED asserted faulty gpu-off-the-bus n2 gpu5"


class Pack:
    """A pack's files by name. `everything` is all its text, and `page` the visible text of its report."""

    def __init__(self, data):
        self.data = data
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            self.names = archive.namelist()
            self.files = {name.partition("/")[2]: archive.read(name) for name in self.names}
        self.everything = b"\n".join([*map(str.encode, self.names), *self.files.values()]).decode()
        self.page = " ".join(re.sub(r"<[^>]*>", " ", self.files["report.html"].decode()).split())

    def leaks(self):
        """Returns the text around anything that a tenant chose."""
        text = self.everything.lower()
        positions = [text.find(word) for word in ("canary", f"uid {ANA}", "/home", "/scratch", ".out")]
        return [text[max(at - 80, 0) : at + 80] for at in positions if at >= 0]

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


def verify(fleet, **how):
    """Verifies n2, and returns the outcome."""
    request = VerifyRequest(["n2"], asked=fleet.now, last_try=True, **how)
    fleet.run(10)
    return fleet.ask(request).verification.outcome
