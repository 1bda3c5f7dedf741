"""Targets for what users hand over or write: logs, archives, packs, settings and signatures."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import os
import pickle
import shutil
import tarfile
import zipfile
from collections import deque
from functools import partial
from pathlib import Path
from unittest.mock import patch

import msgspec
import yaml
import zstandard

from harbor_slurm import config
from harbor_slurm.agent.output import progress
from harbor_slurm.features.explain.render import report as text_report
from harbor_slurm.features.explain.service import explain
from harbor_slurm.features.signatures import checks
from harbor_slurm.gpus.backend import tool_parsers
from harbor_slurm.model.digest import Digest
from harbor_slurm.model.progress import Progress
from harbor_slurm.model.records import Event
from harbor_slurm.parsers import flight_recorder
from harbor_slurm.parsers.files import pattern_check
from harbor_slurm.parsers.files.inputs import Inputs
from harbor_slurm.parsers.log_patterns import kernel_patterns, pattern_set
from harbor_slurm.parsers.log_patterns.patterns import Pattern
from harbor_slurm.parsers.logs.scan import scan
from harbor_slurm.parsers.speed import throughput_formats
from harbor_slurm.render.display import Display
from harbor_slurm.signatures import library
from harbor_slurm.util import hostlist, yamlfile
from tests.fuzz import readers
from tests.fuzz.mutations import spoil_text, spoil_tree
from tests.fuzz.target import SEEDS, Target, can_travel, seed_files

NEXT_FILE = b"\n==>\n"
NAMES = ("slurm-5.out", "n7.dmesg", "trace_rank_1", "slurm-4.out")
PACK = Path(__file__).parent.parent / "formats/pack-1-job.zip"
_spoil_yaml = partial(spoil_tree, parse=partial(yaml.load, Loader=yaml.CSafeLoader))


def _explain(files, folder):
    shutil.rmtree(given := folder / "given", ignore_errors=True)
    given.mkdir()
    for name, data in files.items():
        (given / name).write_bytes(data)
    diagnosis = explain([str(given)], library.signatures())
    msgspec.json.encode(diagnosis)
    text_report(diagnosis, Display(), verbose=True).encode()


def loose_files(data, folder):
    _explain(dict(zip(NAMES, data.split(NEXT_FILE), strict=False)), folder)


def _loose_seeds(folder):
    job, system = seed_files("log")
    slowed = "".join(f"10:{i:02}:00 step {i} {1840 - i % 3 - 600 * (i > 39)} samples/s\n" for i in range(60)).encode()
    together = [job, system, seed_files("sacct_text")[1], slowed]
    report = b"nvidia-bug-report.sh\nuname: Linux n7 6.1\n" + system + seed_files("nvidia_smi")[1]
    unit = b"Mar  3 09:12:01 n7 systemd[1]: backup.service: Failed with result 'exit-code'.\n"
    return [*seed_files(*readers.MODULES), job, system, slowed, report, unit, NEXT_FILE.join(together)]


def log_on_a_node(data, folder):
    can_travel(scan("log", data, iter(()), of_a_job=True), Digest)
    (folder / "log").write_bytes(data)
    can_travel(progress.whole(str(folder / "log"), None, throughput_formats.load()), Progress)
    for text in data.decode(errors="replace").splitlines()[:20]:
        can_travel(kernel_patterns.load().event(text.rpartition("] ")[2], 0), Event | None)


def dumps(data, folder):
    read = [
        flight_recorder.read(f"rank_{rank}", item) for rank, item in enumerate([*seed_files("flight_recorder"), data])
    ]
    can_travel(flight_recorder.compare(read), Digest)


def _dump_seeds(folder):
    [dump] = seed_files("flight_recorder")
    return [dump, pickle.dumps(json.loads(dump), 2)]


def archive(data, folder):
    inputs = Inputs()
    for file in inputs.unpack("archive", io.BytesIO(data)):
        deque(file.rest, 0)
    for packed in inputs.packs:
        packed.verify()


def _archive_seeds(folder):
    text, whole = b"[1.0] up\n", io.BytesIO()
    with tarfile.open(fileobj=whole, mode="w") as tar:
        for name in ("logs/é.dmesg", "harbor-pack-job-1/SHA256SUMS"):
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))
    packers = (partial(gzip.compress, mtime=0), bz2.compress, lzma.compress, zstandard.compress)
    tar = whole.getvalue()[:3584]
    return [tar, packers[0](tar), *(pack(text) for pack in packers), "up\r".encode("utf-16"), _zipped({"a.json": 1})]


def _zipped(documents):
    files = {name: json.dumps(document).encode() for name, document in documents.items()}
    sums = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in files.items())
    with zipfile.ZipFile(whole := io.BytesIO(), "w") as packer:
        for name, data in (files | {"SHA256SUMS": sums.encode()}).items():
            packer.writestr(zipfile.ZipInfo(f"harbor-pack-job-1/{name}"), data, zipfile.ZIP_DEFLATED)
    return whole.getvalue()


def pack(data, folder):
    """The input is the pack's documents. Its checksums are made to hold, as anyone who edits one can."""
    try:
        zipped = _zipped(json.loads(data))
    except (ValueError, AttributeError, RecursionError):
        return
    _explain({"pack.zip": zipped}, folder)


def _pack_seeds(folder):
    with zipfile.ZipFile(PACK) as stored:
        names = ("manifest.json", "cases/1/case.json")
        documents = {name: json.loads(stored.read(f"harbor-pack-job-1/{name}")) for name in names}
    case = documents[names[1]]
    at_fault = {item["part"] for item in (documents[names[0]]["cases"][0]["recorded"], *case["events"])}
    for key in ("series", "expected", "trends"):
        case[key] = [item for item in case[key] if item["part"] in at_fault]
    own = yamlfile.read(SEEDS / "signatures.yaml")[-1] | {"when": {"above": "gpu.temperature", "limit": 1}}
    return [json.dumps(documents | more).encode() for more in ({}, {"signatures.json": {"own": [own]}})]


def settings(data, folder):
    (folder / "settings.yaml").write_bytes(data)
    yamlfile.load(folder / "settings.yaml", config.Settings)


def signatures(data, folder):
    """As `harbor signatures test` reads them, and then in use."""
    (folder / "signatures.d").mkdir(exist_ok=True)
    (path := folder / "signatures.d/site.yaml").write_bytes(data)
    loaded = library.load([], [path])
    for item in loaded.items.values():
        if item.origin != "shipped":
            checks.signature_problems(item, loaded)
    if not loaded.problems:
        (folder / "harbor.yaml").touch()
        pattern_set.load.cache_clear()
        try:
            with patch.dict(os.environ, HARBOR_CONFIG=str(folder / "harbor.yaml")):
                loose_files(NEXT_FILE.join(seed_files("log")), folder)
        finally:
            pattern_set.load.cache_clear()


def sample_lines(data, folder):
    pattern = Pattern("kernel.x", ["x"], id="x", ignores=[data.decode(errors="replace")])
    assert list(pattern_check.failures(pattern, tool_parsers())) == []


def hosts(data, folder):
    names = hostlist.expand(data.decode(errors="replace"))[:1000]
    assert set(hostlist.expand(hostlist.compress(names))) == set(names)


def _yaml(data, rng):
    return _spoil_yaml(data, rng) if rng.random() < 0.8 else spoil_text(data, rng)


TARGETS = [
    Target("explain", loose_files, _loose_seeds, readers.spoil, raw_share=0.3, weight=12),
    Target("log", log_on_a_node, lambda _: seed_files("log"), raw_share=0.4, weight=4),
    Target("flight_recorder", dumps, _dump_seeds, readers.spoil),
    Target("archive", archive, _archive_seeds, raw_share=0.9, weight=3),
    Target("pack", pack, _pack_seeds, spoil_tree, raw_share=0, weight=8),
    Target("settings", settings, lambda _: seed_files("settings"), _yaml, raw_share=0.3, weight=3),
    Target("signatures", signatures, lambda _: seed_files("signatures"), _yaml, raw_share=0.1, weight=8),
    Target("pattern_check", sample_lines, lambda _: seed_files("log")),
    Target("hostlist", hosts, lambda _: seed_files("hostlist")),
]
