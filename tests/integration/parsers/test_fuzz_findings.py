"""What fuzzing has found, each kind with the right answer."""

import json
import os
import pickle
from unittest.mock import patch

import pytest

from harbor_slurm.gpus.nvidia import dcgm
from harbor_slurm.model import bundle
from harbor_slurm.model.plausible import is_possible
from harbor_slurm.model.readings import RATED
from harbor_slurm.parsers import flight_recorder, sacct_text
from harbor_slurm.parsers.log_patterns import pattern_set
from harbor_slurm.parsers.logs.scan import scan
from harbor_slurm.parsers.tools import gpfs, lldp, smart
from harbor_slurm.schedulers.slurm import sacct
from harbor_slurm.signatures import library
from harbor_slurm.store.backend import memory_store
from harbor_slurm.util import hostlist, yamlfile
from harbor_slurm.util.errors import BadInput
from tests.fuzz import server
from tests.fuzz.target import bounded, seed_files
from tests.fuzz.targets import by_name
from tests.support.exam import explained

TARGETS = by_name()
HALF = "\\ud800"  # of a character, as an escape


def seed(name, which=0):
    return seed_files(name)[which].decode()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("findings")


@pytest.mark.parametrize("digits", ["9" * 30, "9" * 5000], ids=["30 digits", "5000 digits"])
def test_a_number_too_long_is_unknown_and_costs_nothing_else(digits):
    volume = gpfs.read_volumes(seed("gpfs").replace("4096", digits))["scratch"]
    assert "storage.read_bytes" not in volume and volume["storage.write_bytes"] == 512
    assert "drive.media_errors" not in smart.read(seed("smart").replace("1,024", f"1e{digits[:2]}"))
    log = f"  host : n8\n  rank : {digits} (local_rank: 1)\n".encode()
    assert {hit.rank for hit in scan("log", log, iter(()), of_a_job=True).hits} <= {None}
    records = seed("sacct").replace("|1000|", f"|{digits}|") + seed("sacct").replace("|6", "|7")
    assert [attempt.raw_id for attempt in sacct.attempts(sacct.rows(records, sacct.FIELDS, "|"))] == [7]
    assert hostlist.compress([f"n{digits}", "n1", "n2"]) == f"n[1-2],n{digits}"


def test_half_of_a_character_is_not_taken_for_text():
    assert lldp.read(seed("lldp").replace("leaf0", HALF)) == {}
    assert dcgm.read_diagnostic(seed("dcgm").replace("memory", HALF)) == []
    with pytest.raises(BadInput, match="damaged"):
        flight_recorder.read("t_0", pickle.dumps({"entries": [{"input_sizes": ["\ud800"]}]}))


MERGES = "a0: &a0 {k: 1}\n" + "".join(f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}\n" for i in range(40))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f'a: 1\nb: "{HALF}"', "line 2 .* no usable str"),
        ("a: !!bool x", "line 1 .* no usable bool"),
        ("a: !!timestamp x", "no usable timestamp"),
        ("a: !!int ''", "no usable int"),
        (f"a: {10**400}", "no usable int"),
        (MERGES, "expands to more than"),
    ],
    ids=range(6),
)
def test_yaml_that_cannot_be_built_is_refused(tmp_path, text, words):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(BadInput, match=words):
        yamlfile.read(tmp_path / "a.yaml")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (r"{log: job, event: job.x, match: 'a\x{100}'}", "not an RE2 pattern"),
        (r"{log: job, event: job.x, match: 'a\Qb'}", "not an RE2 pattern"),
        (r"{name: x, unit: s, match: '(?P<rate>\d+)\Qb'}", "not an RE2 pattern"),
        (r"{event: kernel.x, match: a, then: '(?P<pci>b)'}", "write %pci"),
    ],
)
def test_a_sites_pattern_that_would_break_the_others_is_refused(tmp_path, entry, words):
    (tmp_path / "a.yaml").write_text(entry)
    [problem] = library.load([], [tmp_path / "a.yaml"]).problems
    assert words in problem


def test_a_sites_pattern_can_match_a_dollar(tmp_path):
    (tmp_path / "signatures.d").mkdir()
    (tmp_path / "signatures.d/a.yaml").write_text(r"{log: job, event: job.x, match: 'over \$5 spent$'}")
    with patch.dict(os.environ, HARBOR_CONFIG=str(tmp_path / "harbor.yaml")):
        digest = scan(
            "log", b"over $5 spent\r\n", iter(()), of_a_job=True, patterns=pattern_set.load.__wrapped__("job")
        )
    assert [hit.name for hit in digest.hits] == ["job.x"]


@pytest.mark.parametrize(
    ("name", "start", "repeated"),
    [
        ("dcgm", "", "\n"),
        ("dcgm", 'DCGM_FI_DEV_X{gpu="0",', "a"),
        ("ibstat", "CA 'mlx5_0'\nPort 1:\n", "\n"),
        ("ibstat", "CA 'mlx5_0'\nPort 1:\n", " "),
        ("load_tests", "Tested ", "\n"),
        ("load_tests", "", "proc'd: errors: "),
        ("lspci", "3b:00.0 3D controller: NVIDIA\n", "LnkCap: Speed 1GT/s "),
        ("nvidia_smi", "", "\n"),
        ("secrets", "", "-"),
        ("lines", "", "\x1b]"),
        ("explain", "", "| RPM |" + " " * 100_000),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_a_long_run_of_the_same_does_not_hang_a_reader(folder, name, start, repeated):
    """Each would take minutes at least in quadratic time."""
    TARGETS[name].check(f"{start}{repeated * (300_000 // len(repeated))}!}} 1".encode(), folder)


def test_a_large_fabrics_listing_is_diagnosed(tmp_path):
    line = "CA 4 1 0x1 {}x NDR - SW 2 7 0x2 ( 'n{} mlx5_{}' - 'leaf0' )\n"
    (tmp_path / "fabric").write_text("".join(line.format(2 if i == 37 else 4, *divmod(i, 8)) for i in range(8192)))
    with bounded():
        cause = explained(tmp_path / "fabric")["cause"]
    assert (cause["node"], cause["device"], cause["evidence"][0]["expected"]) == ("n4", "mlx5_5", 400)


def test_a_few_bytes_cannot_name_gigabytes_of_hosts():
    with pytest.raises(BadInput, match="253 characters"):
        hostlist.expand("n" * 50_000 + "[1-200000]")
    with pytest.raises(BadInput, match="more than 200,000"):
        hostlist.expand("[1-200000]" * 40)
    with patch.object(sacct_text, "MOST_NAMES", 1000), pytest.raises(BadInput, match="over 1,000 nodes"):
        sacct_text.read("JobID|State|NodeList\n" + "5|FAILED|n[1-600]\n" * 2)


def spoiled(folder, values=None, **fields):
    """The bundle that reports the fault, with these readings in turn, or these fields."""
    sent = json.loads(server.bundle_seeds(folder)[3]) | fields
    for table in sent["tables"] if values else ():
        table["rows"] = [
            [sent["made"] - 60 + 20 * row, [values[(row + i) % len(values)] for i in range(len(table["names"]))]]
            for row in range(3)
        ]
    return json.dumps(sent).encode()


@pytest.mark.parametrize("values", [[100_000], [5e-324, 1e20, 2**63 - 1], [-(2**63), 2**63 - 1]], ids=str)
def test_wild_readings_do_not_spoil_later_diagnoses(folder, values):
    server.diagnosed(spoiled(folder, values), folder)


def test_every_rated_reading_has_a_ceiling():
    assert all(is_possible(name, 1) and not is_possible(name, 2**31) for name in RATED)


@pytest.mark.parametrize(
    "fields",
    [
        {"values": [1e308]},
        {"parts": [{"id": "", "kind": "node", "attrs": {"a": 2**64}}]},
        {"events": [{"part": "", "name": "kernel.xid", "time": 1, "fields": {"code": 10**40}}]},
        {"events": [{"part": "", "name": "kernel.xid", "time": 1, "count": 10**40}]},
    ],
)
def test_a_number_that_could_not_be_diagnosed_or_kept_is_refused(folder, fields):
    with pytest.raises(BadInput, match=r"damaged: Expected `\w+` <="):
        bundle.parse(spoiled(folder, **fields))


def test_a_bundle_that_runs_into_the_far_future_is_refused_and_a_wrong_clock_is_not(folder):
    intake, ahead = memory_store().intake, bundle.parse(spoiled(folder, made=9e9))
    for add in (intake.add_bundle, intake.receive_heartbeat):
        with pytest.raises(BadInput, match="did the node's clock jump"):
            add(bundle.encode(ahead), server.BEGAN)
    assert intake.add_bundle(bundle.encode(bundle.parse(spoiled(folder))), server.BEGAN - 400 * 86_400)


def test_a_newer_nodes_readings_and_fields_are_accepted(folder):
    table = {"part": "new/0", "source": "new", "names": ["new.level"], "rows": [[server.BEGAN, [1e12]]], "new": 1}
    service = server.server_after(spoiled(folder, tables=[table], new={"a": [1]}), folder)
    stored = service.store.evidence.bundles("n7", 0, 1e10)
    assert any(table.names == ["new.level"] for kept in stored for table in kept.tables)
