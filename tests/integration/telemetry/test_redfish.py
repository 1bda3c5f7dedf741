"""BMCs read through a Redfish mockup server: simulated ones, the DMTF's mockup and vendors' recorded replies."""

import json
import tarfile
import time
from contextlib import closing

import pytest

from harbor_slurm import config
from harbor_slurm.cases.telemetry import bmcs, redfish_crawler
from harbor_slurm.config.redfish import RedfishSettings
from harbor_slurm.telemetry import redfish
from harbor_slurm.telemetry.redfish import MAX_PAGES, Redfish
from harbor_slurm.util.errors import BadInput
from tests.support.accounting_server import HarborServer, findings, reasons
from tests.support.commands import harbor
from tests.support.mail import certificate
from tests.support.operator_client import OperatorClient, verdict_on
from tests.support.redfish import LOG, POWER, ROOT, SYSTEM, THERMAL, Mockup, entry, link, simulated, status
from tests.support.site import outline
from tests.support.waiting import until

INLET = {"SensorType": "Temperature", "SensorNumber": 4}
DIMM = "Multi-bit memory errors detected on a memory device at location(s) DIMM_B2."


@pytest.fixture
def serve():
    started = []
    yield lambda *given, **options: started.append(Mockup(*given, **options)) or started[-1]
    for mockup in started:
        mockup.close()


def crawl(mockup, **settings):
    with closing(Redfish(RedfishSettings({"n1": mockup.url}, **settings), mockup.url)) as bmc:
        return redfish_crawler.crawl(bmc)


def server_of(folder, mockup, timeout=60, **options):
    return HarborServer(folder, redfish=RedfishSettings({"n1": mockup.url}, timeout=timeout), **options)


def died(server, ago=10):
    server.ran(1, ["n1", "n2"], time.time() - ago - 3600, time.time() - ago, "NODE_FAIL", down="n1")
    return server.diagnosis(1)


def troubled(result):
    return {sensor.attrs["name"] for sensor in result.sensors if sensor.values.get("sensor.failed")}


@pytest.mark.parametrize("clock_ahead", [0, -7200, 86_400 * 400])
def test_the_log_tells_why_a_node_died(tmp_path, serve, clock_ahead):
    filler = [entry(time.time() + clock_ahead - 9000 + n, "Log in", "OK") for n in range(120)]
    bmc = serve(simulated([*filler, entry(time.time() + clock_ahead - 320, DIMM)], clock_ahead))
    result = died(server_of(tmp_path, bmc))
    assert outline(result) == "NODE_FAIL asserted faulty bmc-logged-error n1"
    assert result["cause"]["evidence"][0]["quote"] == DIMM
    assert not any("Journal" in path for path in bmc.requests)


def test_an_old_job_gets_its_own_log_entries_and_none_of_todays_readings(tmp_path, serve):
    then = time.time() - 86_400
    resources = simulated([entry(then - 9000, DIMM), entry(then - 320, "Power supply PSU 2 has lost its input.")])
    resources[THERMAL]["Fans"][0] |= {"Reading": 0, **status("Critical")}
    result = died(server_of(tmp_path, serve(resources)), ago=86_400)
    assert findings(result) == ["node-died n1", "supply-failed n1 PSU 2"]
    assert "keeps no past readings" in reasons(result)


def test_a_node_that_is_down_shows_its_supplies_and_not_its_stopped_fans(tmp_path, serve):
    over = [entry(time.time() - 900, "Upper critical", SensorType="Temperature", SensorNumber=4)]
    resources = simulated(over)
    resources[SYSTEM]["PowerState"] = "Off"
    resources[THERMAL]["Fans"][0] |= {"Reading": 0, **status("Critical")}
    resources[POWER]["PowerSupplies"][1] |= status("Critical", "UnavailableOffline")
    fleet = server_of(tmp_path, serve(resources), hooked=["n1"]).fleet
    [node] = harbor(fleet, "nodes n1 --json").json
    assert [(finding["signature"], finding["device"]) for finding in node["findings"]] == [("supply-failed", "PSU 2")]
    assert "PSU 2" in harbor(fleet, "nodes n1").words


def test_a_node_that_reads_its_own_bmc_is_not_crawled(tmp_path, serve):
    bmc = serve(simulated())
    server = server_of(tmp_path, bmc, hooked=["n1"], ago=200, fitted_out=True)
    OperatorClient(server.fleet).job(1, ["n1"], "FAILED")
    assert server.diagnosis(1)["hardware"] == verdict_on(server.diagnoser, "n1").hardware == "cleared"
    assert bmc.requests == []


def test_what_is_fast_cold_or_absent_has_not_failed(serve):
    resources = simulated()
    resources[THERMAL]["Fans"][0] |= {"Reading": 21_000, **status("Critical")}
    resources[THERMAL]["Fans"][1] |= {"Reading": 0, **status("Critical")}
    resources[THERMAL]["Temperatures"][0] |= {"ReadingCelsius": 3, **status("Critical")}
    resources[POWER]["PowerSupplies"][1] |= status("Critical", "Absent")
    assert troubled(crawl(serve(resources))) == {"Fan 2"}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"Message": "Fan 2 RPM is less than the lower critical threshold."}, "fan failed Fan 2"),
        ({"Message": "Fan 2 RPM is greater than the upper critical threshold."}, None),
        ({"Message": "Fan_2 sensor crossed a critical low threshold going low."}, "fan failed Fan 2"),
        ({"Message": "Fan redundancy is lost."}, "fan failed a fan"),
        ({**INLET, "EntryCode": "Upper Critical - going high"}, "inlet failed Inlet Temp"),
        ({**INLET, "EntryCode": "Lower Critical - going low"}, None),
        ({"Message": "DIMM A1 temperature is over its upper critical limit."}, "sensor failed a temperature sensor"),
        ({"Message": "Correctable memory error rate exceeded for DIMM_A1."}, None),
        ({"Message": "A predictive failure detected on power supply 1."}, None),
        ({"Message": "A bus fatal error was detected on a component at slot 4."}, "node bus"),
        ({"Message": "CPU 1 has an internal error (IERR)."}, "node processor"),
        ({"Message": "Log in attempt failed for user fanny, temp account."}, None),
        ({"Message": DIMM, "EntryCode": "Deassert"}, None),
    ],
)  # fmt: skip
def test_log_entries(serve, fields, expected):
    events = crawl(serve(simulated([entry(time.time() - 60, "") | fields]))).events
    described = [" ".join(filter(None, map(event.fields.get, ("kind", "trouble", "name")))) for event in events]
    assert described == ([expected] if expected else [])


def test_a_recovery_ends_only_its_own_fault_and_two_faults_at_once_are_two(serve):
    lost = [entry(time.time() - 60, f"Power supply PSU {n} failed.") for n in (1, 2)]
    events = crawl(serve(simulated([*lost, entry(time.time() - 9, "PSU 1 is operating normally.", "OK")]))).events
    assert [(event.fields["name"], "recovered" in event.fields) for event in events] == [
        ("PSU 1", True),
        ("PSU 2", False),
    ]


def test_a_slow_bmc_is_a_gap_and_the_diagnosis_is_made_again(tmp_path, serve):
    bmc = serve(simulated([entry(time.time() - 320, DIMM)]))
    bmc.answering.clear()
    server = server_of(tmp_path, bmc, timeout=0.1)
    assert bmcs.NOT_YET in reasons(died(server))
    bmc.answering.set()
    until(lambda: server.diagnosis(1)["cause"]["signature"] == "bmc-logged-error")
    assert bmc.requests.count(f"{ROOT}/") == 1


def test_a_bmc_that_is_down_endless_or_empty_is_a_gap(tmp_path, serve):
    endless = serve(simulated([entry(time.time() - 99, "Log in", "OK")] * (MAX_PAGES + 1)), page=1)
    assert crawl(endless).missed == [f"only the first {MAX_PAGES} pages of its Entries were read"]
    assert crawl(serve({ROOT: {"Name": "x"}})).missed == [
        "the BMC shows no fan, supply or temperature",
        "the BMC shows no event log",
    ]
    assert "no Redfish service" in crawl(serve({ROOT: b"<html>"})).missed[0]
    gone = Mockup({})
    gone.close()
    assert "the BMC cannot be reached" in reasons(died(server_of(tmp_path, gone)))


def test_replies_of_the_wrong_shape_cost_only_themselves(serve):
    resources = simulated([{"Created": 7, "Message": {}}, entry(time.time(), ["fan"], SensorNumber=[1]), 3])
    resources[THERMAL] = {"Fans": [None, {"Name": "\x1b[2Jx", "Reading": "9", "Status": []}], "Temperatures": 5}
    resources[LOG]["MaxNumberOfRecords"] = 10**400
    result = crawl(serve(resources))
    assert ([sensor.attrs["name"] for sensor in result.sensors], result.failed) == (["PSU 1", "PSU 2"], False)


def test_the_password_goes_only_to_the_configured_bmc_and_only_if_it_is_trusted(tmp_path, serve):
    ca_file, tls = certificate(tmp_path)
    (tmp_path / "password").write_text("s3cret\n")
    (tmp_path / "password").chmod(0o600)
    login = {"user": "reader", "password_file": str(tmp_path / "password")}
    elsewhere, resources = serve(simulated(), tls=tls), simulated()
    resources[THERMAL] = elsewhere.url + THERMAL
    resources[LOG]["Entries"] = link(elsewhere.url.removeprefix("https:") + f"{LOG}/Entries")
    resources[f"{ROOT}/Systems"]["Members@odata.nextLink"] = f"{elsewhere.url}{ROOT}/Systems"
    bmc = serve(resources, "reader:s3cret", tls)
    assert "certificate is not trusted" in crawl(bmc, **login).missed[0] and bmc.requests == []
    for trust in ({"ca_file": ca_file}, {"verify_tls": False}):
        result = crawl(bmc, **trust, **login)
        assert (len(result.sensors), result.missed) == (2, ["a link to another host was not followed"])
    assert elsewhere.requests == []


def test_a_wrong_password_is_tried_once(tmp_path, serve):
    (tmp_path / "password").write_text("stale")
    (tmp_path / "password").chmod(0o600)
    bmc = serve(simulated(), "reader:s3cret")
    settings = RedfishSettings({"n1": bmc.url}, "reader", str(tmp_path / "password"), timeout=60)
    server = HarborServer(tmp_path, redfish=settings)
    assert "refused Harbor's credentials" in reasons(died(server))
    assert "stale" not in server.text(1) and len(bmc.requests) == 1


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ("{bmcs: {n1: 'https://u:p@bmc'}}", "use user and password_file"),
        ("{bmcs: {n1: bmc}}", "should look like"),
        ("{bmcs: {n1: 'https://bmc:99999'}}", "should look like"),
        ("{bmcs: {'n[1-4]': 'https://bmc'}}", "needs {node}"),
        ("{bmcs: {'n[1-': 'https://{node}'}}", "bmcs: "),
        ("{bmcs: {n1: 'http://bmc'}, user: u, password_file: /p}", "only over https"),
        ("{bmcs: {}, user: u}", "go together"),
        ("{bmcs: {}, password: x}", "password: unknown key"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, section, words):
    (tmp_path / "harbor.yaml").write_text(f"redfish: {section}")
    with pytest.raises(BadInput, match=f"redfish.*{words}"):
        config.load(str(tmp_path / "harbor.yaml"))


@pytest.mark.parametrize("model", ["older", "newer"])
def test_the_dmtfs_mockup(serve, samples, model):
    with tarfile.open(samples / "platform/redfish-dmtf-rackmount1.tar.gz") as archive:
        files = {
            member.name: json.load(archive.extractfile(member))
            for member in archive
            if member.name.endswith("index.json")
        }
    resources = {
        ROOT + name.partition("rackmount1")[2].removesuffix("/index.json"): resource for name, resource in files.items()
    }
    for key in ("Thermal", "Power") if model == "newer" else ():
        del resources[f"{ROOT}/Chassis/1U"][key]
    result = crawl(serve(resources))
    by_name = {sensor.attrs["name"]: sensor for sensor in result.sensors}
    assert (troubled(result), result.missed, "CPU2 Temp" in by_name) == (set(), [], False)
    assert {sensor.kind for sensor in result.sensors} == {"fan", "supply", "inlet", "sensor"}
    assert ("Fan Bay 1" in by_name) == (model == "newer")
    assert result.events and all(event.time < time.time() - 2 * 365 * 86_400 for event in result.events)


@pytest.mark.parametrize(("name", "reading"), [("dell", "fan_speed"), ("hp", "fan_duty"), ("hp_ilo4", "fan_duty")])
def test_vendors_recorded_replies_are_healthy(serve, samples, name, reading):
    vendor, _, variant = name.partition("_")
    folder, resources = samples / "platform/redfish-vendor", simulated()
    resources[THERMAL] = (folder / f"{vendor}_thermal{variant and '_'}{variant}.json").read_bytes()
    resources[POWER] = (folder / f"{vendor}_power.json").read_bytes()
    result = crawl(serve(resources))
    fans = [sensor for sensor in result.sensors if sensor.kind == "fan"]
    assert fans and all(fan.values[f"sensor.{reading}"] > 0 for fan in fans) and troubled(result) == set()
    assert any(sensor.kind == "supply" for sensor in result.sensors)


CHASSIS = f"{ROOT}/Chassis/1"


def newer_bmc(sensors):
    """Returns a BMC with a resource for each sensor. Its fan has failed and its inlet is too hot."""
    resources, paths = simulated(), [f"{CHASSIS}/Sensors/{number}" for number in range(sensors)]
    del resources[THERMAL]
    resources |= {path: {"Name": "Rail", "ReadingType": "Voltage", "Reading": 12, **status()} for path in paths}
    return Mockup(
        resources
        | {
            CHASSIS: {"ThermalSubsystem": link(f"{CHASSIS}/Cooling"), "Sensors": link(f"{CHASSIS}/Sensors")},
            f"{CHASSIS}/Cooling": {"Fans": link(f"{CHASSIS}/Fans")},
            f"{CHASSIS}/Fans": {"Members": [{"Name": "Fan 1", "SpeedPercent": {"Reading": 0}, **status("Critical")}]},
            f"{CHASSIS}/Sensors": {"Members": list(map(link, paths))},
            paths[0]: {"Name": "Inlet Temp", "ReadingType": "Temperature", "Reading": 48, **status("Critical")},
        }
    )


@pytest.mark.parametrize(("sensors", "gaps"), [(3, []), (500, ["only the first 200 of its Sensors were read"])])
def test_a_temperature_is_known_by_its_type_and_many_sensors_leave_room_for_the_log(sensors, gaps):
    with closing(newer_bmc(sensors)) as mockup:
        result = crawl(mockup)
    assert troubled(result) == {"Fan 1", "Inlet Temp"} and result.missed == gaps
    assert mockup.requests[-1].endswith("/Entries")


def test_what_was_read_before_the_crawl_was_cut_short_is_kept(monkeypatch):
    monkeypatch.setattr(redfish, "MAX_REQUESTS", 15)
    with closing(newer_bmc(30)) as mockup:
        result = crawl(mockup)
    assert result.failed and troubled(result) == {"Fan 1", "Inlet Temp"}
