"""Real ipmitool against ipmi_sim, and real infiniband-diags against ibsim. The BMC and the fabric are simulated."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.sample import ReadRequest
from harbor_slurm.collectors.switch import SwitchCollector
from tests.support.site import outline
from tests.support.waiting import until

pytestmark = pytest.mark.real_peer
INLET, FAN = 1, 2


def needs(*programs):
    if missing := [name for name in programs if not shutil.which(name, path="/usr/bin:/usr/sbin")]:
        pytest.skip(f"{missing[0]} is not installed")


@contextmanager
def console(*command, **options):
    """A simulator, and a function that types a line into it."""
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True, **options)
    try:
        yield lambda line: print(line, file=process.stdin, flush=True)
    finally:
        process.kill()
        process.wait()


def sensor(number, name, kind, unit, scale, value, upper=(0, 0, 0), lower=(0, 0, 0)):
    """Commands that add a threshold sensor, with its full record as IPMI 2.0 lays that out."""
    limits = "111000" if any(upper) else "000111"
    body = [
        0x20,
        0,
        number,
        7,
        1,
        0x7F,
        0x68,
        kind,
        1,
        0x95,
        0x7A,
        0x95,
        0x7A,
        int(limits, 2),
        int(limits, 2),
        0,
        unit,
        0,
        0,
    ]
    body += [scale, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0, *upper, *lower, 0, 0, 0, 0, 0, 0xC0 | len(name), *name.encode()]
    events = "000101010000000" if any(upper) else "000000000010101"
    return [
        f"sensor_add 0x20 0 {number} {kind} 1",
        f"main_sdr_add 0x20 {' '.join(map(hex, [0, 0, 0x51, 1, len(body), *body]))}",
        f"sensor_set_threshold 0x20 0 {number} settable {limits} {' '.join(map(str, upper + lower))}",
        f"sensor_set_value 0x20 0 {number} {value} 0",
        f"sensor_set_event_support 0x20 0 {number} enable scanning per-state {f'{events} ' * 4}",
    ]


@pytest.fixture
def bmc(node):
    needs("ipmi_sim", "ipmitool")
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    lan = ['name "lab"', "set_working_mc 0x20", "startlan 1", f"addr 127.0.0.1 {port}", "priv_limit admin"]
    lan += ["allowed_auths_admin md5", f"guid {'12' * 16}", "endlan", 'user 2 true "lab" "lab" admin 10 md5']
    board = ["mc_setbmc 0x20", "mc_add 0x20 0 no-device-sdrs 1 1 0 0x9f 1 1", "sel_enable 0x20 100 0x0a"]
    board += sensor(INLET, "Inlet Temp", 1, 1, 1, 24, upper=(50, 42, 38))
    board += sensor(FAN, "Fan3", 4, 18, 100, 90, lower=(3, 6, 10))
    for name, lines in (("lan.conf", lan), ("board.emu", [*board, "mc_enable 0x20"]), ("password", ["lab"])):
        (node.folder / name).write_text("\n".join(lines) + "\n")
    command = [
        "ipmitool",
        "-I",
        "lanplus",
        "-C",
        "3",
        "-H",
        "127.0.0.1",
        "-p",
        str(port),
        "-U",
        "lab",
        "-f",
        f"{node.folder}/password",
    ]
    node.configure(f"tools: {node.machine.tools() | {'ipmitool': command}}")

    def ipmitool(*words):
        return subprocess.run(
            [*command, "-N", "1", "-R", "1", *words], capture_output=True, text=True, env={"TZ": "UTC"}
        ).stdout

    with console("ipmi_sim", "-c", "lan.conf", "-f", "board.emu", "-s", ".", "-p", cwd=node.folder) as type_in:

        def set_sensor(number, value, shown):
            type_in(f"sensor_set_value 0x20 0 {number} {value} 1")
            until(lambda: shown in ipmitool("sdr", "elist"))

        until(lambda: "9000 RPM" in ipmitool("sdr", "elist"))
        yield ipmitool, set_sensor


def test_check_reads_a_real_ipmitool(node, bmc):
    _, set_sensor = bmc
    assert outline(node.check_in_process(0)) == "clean cleared"
    set_sensor(INLET, 45, "45 degrees")
    assert outline(node.check_in_process(1)) == "asserted faulty inlet-too-hot n1 Inlet Temp"
    set_sensor(INLET, 24, "24 degrees")
    assert outline(node.check_in_process(0)) == "clean cleared"  # its log's entries are from before its clock was set


def test_a_fan_that_stalls_between_two_readings_is_found_in_a_log_whose_clock_is_hours_off(node, bmc):
    ipmitool, set_sensor = bmc
    ipmitool("sel", "time", "set", time.strftime("%m/%d/%y %H:%M:%S", time.gmtime(time.time() - 5 * 3600)))
    node.start_recorder()
    node.begin()
    time.sleep(2)  # the BMC's clock counts whole seconds
    set_sensor(FAN, 0, "| 0 RPM")
    vars(node.machine.gpus[3]).update(temperature=93, clock_reasons=0x40, utilization=99)
    set_sensor(FAN, 90, "9000 RPM")
    node.machine.save()
    until(lambda: node.latest(3, "gpu.hw_thermal"))
    until(lambda: any(event.name == "bmc.logged" for bundle in node.bundles() for event in bundle.events))
    node.machine.repair()
    time.sleep(2)
    diagnosis, entries = node.finish("COMPLETED"), ipmitool("sel", "elist")
    assert outline(diagnosis) == "COMPLETED asserted faulty fan-failed n1 Fan3", json.dumps(diagnosis, indent=1)
    assert (
        "Lower Critical going low" in diagnosis["cause"]["evidence"][0]["quote"] and "Fan3" in entries
    )  # never cleared


FABRIC = """
Switch 8 "rack 7 leaf"
[5] "n1 mlx5_0"[1]
[6] "n2 mlx5_0"[1]

Hca 1 "n1 mlx5_0"
[1] "rack 7 leaf"[5]

Hca 1 "n2 mlx5_0"
[1] "rack 7 leaf"[6]
"""


def test_the_switch_port_and_its_counters_come_from_real_infiniband_diags(full_node):
    needs("ibsim", "ibsim-run", "opensm", "smpquery", "perfquery")
    folder, machine = full_node.folder, full_node.machine
    (folder / "fabric.net").write_text(FABRIC)
    variables = {
        "IBSIM_SOCKNAME": f"harbor{os.getpid()}",
        "OSM_CACHE_DIR": folder,
        "OSM_TMP_DIR": folder,
        "PATH": "/usr/bin:/usr/sbin",
    }
    options = {"env": variables | {"SIM_HOST": "n2 mlx5_0"}, "cwd": folder}
    inside = [
        "env",
        "-C",
        str(folder),
        f"IBSIM_SOCKNAME={variables['IBSIM_SOCKNAME']}",
        "SIM_HOST=n1 mlx5_0",
        "ibsim-run",
    ]
    tools = {tool: [*inside, tool] for tool in ("smpquery", "perfquery")}
    machine.adapters = machine.adapters[:1]
    machine.save()

    def far_end(memo=None):
        return SwitchCollector(Host(str(machine.host_root), tools)).read(ReadRequest(memo=memo), Watchdog())

    with console("ibsim", "-s", "fabric.net", **options) as type_in:
        time.sleep(0.5)
        with console("ibsim-run", "opensm", "-f", "osm.log", **options):
            first = until(lambda: (sample := far_end()).values and sample, 30, 0.5)
            ((location, counters),) = first.values.items()
            assert first.parts[location][1]["name"] == "rack 7 leaf port 5" and counters["ib.symbol_errors"] == 0

            full_node.configure(f"tools: {machine.tools() | tools}")
            full_node.start_recorder()
            full_node.begin()
            until(lambda: any(table.part == location for bundle in full_node.bundles() for table in bundle.tables))
            type_in('PerformanceSet "rack 7 leaf"[5] PortCounters.SymbolErrorCounter=500')
            until(lambda: far_end(first.memo).values[location]["ib.symbol_errors"] == 500)
            machine.adapters[0].counters["symbol_error"] = 300
            machine.save()
            full_node.hook("healthcheck")
            until(
                lambda: '"rack 7 leaf port 5"' in json.dumps(full_node.in_process("nodes --json").json[0]["findings"])
            )
    (finding,) = full_node.in_process("nodes --json").json[0]["findings"]
    assert finding["summary"] == "rack 7 leaf port 5 had 500 errors on its cable from mlx5_0 on n1"
