"""A cluster's life by the manual, from install to removal, with each command under strace. The tests run in order."""

import json
import re
import shutil
from pathlib import Path

import pytest

from harbor_slurm import config
from harbor_slurm.cli.main import main
from harbor_slurm.features.install import account
from harbor_slurm.features.install.units import SERVER, Units
from tests.e2e.conftest import taken_down_after
from tests.support import manual, strace
from tests.support.cluster import IS_ROOT, why_not
from tests.support.loads import simulated_load
from tests.support.newcomer import NewcomersSite
from tests.support.waiting import until

pytestmark = [pytest.mark.slurm, pytest.mark.xdist_group("manual")]
STORE = "/var/lib/harbor/store"
SERVED, SLURM = ("127.0.0.2", 8742), {("127.0.0.2", 6817), ("127.0.0.2", 6819), ("127.0.1.1", 7000)}
WITHOUT_THE_SERVER = {"init", "explain", "signatures", "backup", "restore", "serve", "demo"}
ELSEWHERE = {
    ("offline", "The archive"): "tests/e2e/test_offline.py",
    ("offline", "The .deb"): "tests/e2e/test_offline.py",
    ("panel", "The panel"): "tests/integration/features/panel/test_browser.py runs the demo",
    ("quick-start", "See it on a simulated fleet"): "likewise",
    ("preflight", "As the default for multi-node jobs"): "tests/e2e/test_preflight.py",
}
UNIT = Units(Path("/etc/harbor"), config.Settings(server_user=account.NAME)).texts()[SERVER]


@pytest.fixture(scope="module")
def site(request, standin, wheel):
    """Installed by the steps of docs/start/install.md, while a job runs."""
    if reason := why_not(None):
        pytest.skip(reason)
    if not (IS_ROOT and shutil.which("strace") and shutil.which("systemd-sysusers")):
        pytest.skip("needs root, strace and systemd's tools")
    with taken_down_after(NewcomersSite(standin, wheel), request) as site:
        (site.dir / "prolog").write_text(f"#!/bin/sh\necho $SLURM_JOB_ID >>{site.dir}/work/prologs\n")
        (site.dir / "prolog").chmod(0o755)
        site.open(f"Prolog={site.dir}/prolog")
        (site.dir / "work/forbidden").write_text(",".join(f"?{call}" for call in strace.forbidden_by(UNIT)))
        install(site)
        yield site


def install(site):
    package, init, slurm_conf, server, recorder, trial = manual.scripts("install", "Install")
    running = site.hold("--gres=gpu:1")
    for host in ("head", "node1"):
        site.type(package, on=host)
    assert f"Prolog={site.dir}/prolog" in site.type(init)
    simulated = f"host_root: /mnt/hardware/root\ntools: {site.machines['head'].tools('/mnt/hardware')}\n"
    choices = "admin_comment: true\ncollectors: {ipmi: off, switch: off, nvme: off}\n"  # their stand-ins are slow
    choices += "store_in_memory: true\n"  # as the lab's /var/lib is
    site.config.write_text(site.config.read_text() + simulated + choices)
    site.hand_out_the_folder()
    site.slurm_conf.write_text(site.slurm_conf.read_text().replace("\nProlog=", "\n#Prolog="))
    site.type(slurm_conf)
    site.type(server)
    site.type(recorder, on="node1")
    running.release()
    site.first_report = site.type(trial)
    assert running.wait().slurm_state() == "COMPLETED"


def status_of(site, service):
    text = site.run("bash", "-c", f"cat /proc/$(</run/{service}.lab)/status").stdout
    return {key: value.split() for key, value in re.findall(r"(\w+):(.*)", text)}


def findings(site, link):
    checks = json.loads(site.run("harbor", "doctor", "--json", check=False).stdout)["checks"]
    return [f"{check['status']}: {check['summary']} {check['fix']}" for check in checks if check["link"] == link]


def test_the_install_works_and_the_server_has_no_privilege(site):
    assert "COMPLETED" in site.first_report and "CLEAN" in site.first_report
    assert "FAULT" not in site.type(*manual.scripts("doctor"), on="node1")
    status = status_of(site, "harbor-serve")
    assert status["Uid"] == ["60742"] * 4 == status["Gid"] and status["CapBnd"] == ["0" * 16]
    owners = site.run("stat", "-c", "%U %a", "/var/lib/harbor", STORE).stdout
    assert owners == "root 755\nharbor-slurm 700\n"
    assert len((site.dir / "work/prologs").read_text().split()) == 2  # the site's own, once for each job


def test_completion(site):
    site.type(*manual.scripts("install", "Shell completion"))
    tab = """source /etc/bash_completion.d/$1; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        $(complete -p $1 | cut -d ' ' -f 5) $1; echo "${COMPREPLY[@]}" """
    assert site.run("bash", "-c", tab, "-", "harbor", "res").stdout == "restore resume\n"
    assert site.run("bash", "-c", tab, "-", "harbor-job", "--all").stdout == "--allusers\n"


def test_a_fault_from_report_to_repair(site):
    job = site.hold("--gres=gpu:8", then="for step in 0 1 2; do srun true; done; exit 1")
    site.machines["node1"].gpus[4].remapped = (0, 9, 0, 1)
    site.machines["node1"].save()
    (incident,) = until(lambda: site.run("/etc/harbor/hooks/healthcheck", on="node1") and site.incidents(), 60, 1)
    job.release()
    array, mixed = site.submit("--array=7"), site.submit("--begin=now+1day", "-n1", ":", "-n1")
    job.wait()
    listing = ["sacct", "-naXP", "-o", "JobID", "-j", f"{array.id},{mixed.id}"]
    until(lambda: {f"{array.id}_7", f"{mixed.id}+1"} <= set(site.run(*listing).stdout.split()))
    examples = {"4471": job.id, "4480": array.id, "4490": mixed.id, "17": str(incident["id"])}
    examples |= {"node-14": "node1", "gpu14": "node1", "2026-03-01": "now-1hour", "2026-04-01": "now"}
    for page in ("README", "reports", "offenders", "export"):
        for script in manual.scripts(page):
            assert "harbor" not in script or site.type(script, examples=examples)

    script, _, _ = manual.scripts("incidents")
    listing, drain, verify, resume = script.splitlines()
    assert "harbor drain node1" in site.type(listing)
    site.type(drain, input="y\n")
    assert site.states() == {"node1": "drain"}
    site.machines["node1"].repair()
    site.type(verify, examples=examples)
    with simulated_load(site):
        site.hand_out_the_folder()
        assert "gpu-burn" in site.type(*manual.scripts("burn-in"), examples=examples)
    site.type(resume, examples=examples, input="y\n")
    site.wait_until_idle()
    site.typed.add(script)


def test_the_other_pages(site):
    work, lost = site.dir / "work", "[812.1] NVRM: Xid (PCI:0000:4a:00): 79, GPU has fallen off the bus.\n"
    files = {"gpu07.dmesg": lost, "slurm-4471.out": "step 1\n", "sacct.txt": "JobID|State\n4471|FAILED\n"}
    for name, text in (files | {"train.py": "print('trained')"}).items():
        (work / name).write_text(text)
    site.stand_in("dmesg", "cat gpu07.dmesg")
    site.run("bash", "-c", 'mkdir -p .venv/bin && ln -s "$(command -v harbor)" .venv/bin/')
    _, _, explain, check = manual.scripts("quick-start")
    assert "A GPU that fell off the bus" in site.type(explain)
    assert "node1" in site.type(check, on="node1")
    assert site.type(*manual.scripts("explain")).count("A GPU that fell off the bus") == 2

    (work / "runs/a7").mkdir(parents=True)
    (work / "runs/a7/train.log").write_text("Fatal error: cannot open mesh.dat\n")
    failed = site.submit(script="exit 1").wait()
    assert "mesh.dat" in site.type(*manual.scripts("job-output"), examples={"4471": failed.id})

    (baseline,) = manual.scripts("speed")
    assert "FAILED" in site.type(baseline, examples={"4471": failed.id, "4402,4410": "1"})
    looks, exclude, accept = manual.scripts("nodes")
    assert "gpu7" in site.type(looks, on="node1", examples={"gpu07": "node1"})
    (work / "train.sh").write_text("#!/bin/sh\n")
    assert "Submitted" in site.type(exclude)
    site.type(accept, examples={"gpu07": "node1"}, status=1)  # it has nothing to accept
    _, automatic, maintenance = manual.scripts("incidents")
    site.config.write_text(site.config.read_text() + "standing_approval: {signatures: [gpu-off-the-bus]}\n")
    site.type(automatic)
    site.run("systemctl", "stop", "harbor-approved")
    site.type(maintenance, examples={r"'gpu\[01-16\]'": "node1"})
    site.run("harbor", "maintenance", "node1", "--end")

    batch, _ = manual.scripts("preflight")
    (work / "train.sh").write_text(batch.replace("--nodes=16", "--nodes=1"))
    site.stand_in("python", 'exec python3 "$@"')
    site.run("sbatch", "--wait", "-o", "train.out", "train.sh", user="alice")
    assert (work / "train.out").read_text().endswith("found no reason to stop on node1.\ntrained\n")
    site.typed.add(batch)

    sign_in, _ = manual.scripts("panel")[0].splitlines()
    assert site.type(sign_in).startswith("http://head:8742/sign-in/")
    site.type(*manual.scripts("metrics"))
    site.type(*manual.scripts("summary"))
    annotated, service = manual.scripts("in-slurm")
    site.type(service)
    until(lambda: "[harbor: clean" in site.type(annotated))
    site.run("systemctl", "stop", "harbor-annotate")


def test_backup_upgrade_and_restore(site):
    site.type(*manual.scripts("upkeep", "Back up"))
    site.run("harbor", "maintenance", "node1", "--until", "now+1hour", "--reason", "after the backup")
    refused = site.run("bash", "-c", "harbor restore /var/backups/*.db", check=False)
    assert refused.returncode == 1 and "is in use" in refused.stderr

    job, before = site.hold("--gres=gpu:1"), site.config.read_text()
    output = site.type(*manual.scripts("upkeep", "Upgrade"))
    assert "wrote" not in output and site.config.read_text() == before
    job.release()
    job.wait()
    site.type(*manual.scripts("upkeep", "Restore"))
    assert "after the backup" not in site.run("harbor", "maintenance").stdout
    assert [incident["state"] for incident in site.incidents("--all")] == ["closed"]
    assert job.diagnoses()[0]["job"]["state"] == "COMPLETED"  # fetched from Slurm again


def test_a_server_that_ran_as_root_stays_so_until_it_is_moved(site):
    site.run("systemctl", "stop", "harbor-serve")
    site.config.write_text(re.sub(r"server_user.*\n", "", site.config.read_text()))
    site.run("chown", "-R", "root:", STORE)
    assert "the server runs as root" in site.run("harbor", "init").stdout
    site.run("systemctl", "start", "harbor-serve")
    assert status_of(site, "harbor-serve")["Uid"][0] == "0" and site.incidents("--all")

    site.type(*manual.scripts("upkeep", "Take the server off root"))
    assert status_of(site, "harbor-serve")["Uid"][0] == "60742" and site.incidents("--all")


def test_private_data_is_found_and_fixed(site):
    slurmdbd_conf = site.dir / "slurm/slurmdbd.conf"
    slurmdbd_conf.write_text(slurmdbd_conf.read_text() + "PrivateData=jobs\n")
    site.run("sacctmgr", "-i", "reconfigure")

    def jobs_seen():
        return site.run("sacct", "-naX", "-S", "now-1hour", user="harbor-slurm").stdout

    (finding,) = findings(site, "accounting")
    assert finding.startswith("fault: PrivateData hides jobs") and not jobs_seen()
    (fix,) = manual.scripts("install", "The server's user")
    assert finding.endswith(fix.partition("#")[0].strip())
    site.type(fix)
    assert jobs_seen() and findings(site, "accounting")[0].startswith("ok")


def test_no_command_tries_an_address_beyond_the_configuration(site):
    """With those that the manual shows in no script. test_cli.py traces the demo, which is slow."""
    for words in ("check", "nodes", "summary", "signatures", "accept node1 --undo", "dismiss 1 --reason none"):
        assert "Traceback" not in site.run("harbor", *words.split(), on="node1", check=False).stderr
    tried = {name: strace.addresses(log) for name, log in site.traced().items()}
    assert main.commands.keys() - tried.keys() == {"demo"}
    assert {name for name in main.commands if SERVED not in tried.get(name, ())} == WITHOUT_THE_SERVER
    assert not any(tried[name] for name in ("init", "explain", "signatures", "backup", "restore"))
    beyond = {name: found - {SERVED, *SLURM} for name, found in tried.items()}
    assert {host for host, _ in beyond.pop("record")} == {"127.0.0.1"}  # its answers to the hooks
    assert {name: found for name, found in beyond.items() if found} == {}


def test_the_server_did_nothing_that_its_unit_forbids(site):
    log = (site.traces / "harbor-serve").read_text()
    confined = [run for run in log.split('execve("/usr/bin/sh"') if "setpriv" in run]
    used = "".join(run.partition('execve("/opt/harbor/bin/python"')[2] for run in confined)
    assert len(confined) >= 3 and "/usr/bin/sacct" in used
    assert not set(re.findall(r"^\d+ +(\w+)\(", used, re.M)) & strace.forbidden_by(UNIT)
    assert set(re.findall(r"socket\((\w+)", used)) <= set(re.search("RestrictAddressFamilies=(.*)", UNIT)[1].split())
    assert not re.search(r"PROT_WRITE\|PROT_EXEC|mprotect\(.*PROT_EXEC", used)
    assert "Traceback" not in (site.disk("head") / "harbor-serve.log").read_text()


def test_removal_drains_nothing_even_out_of_order(site):
    slurm_conf, package, hooks = manual.scripts("upkeep", "Remove")
    prologs, running = site.dir / "work/prologs", site.hold("--gres=gpu:1")

    def a_job_runs():
        job = site.submit("--gres=gpu:1").wait()
        return job.slurm_state() == "COMPLETED" and prologs.read_text().split().count(job.id) == 1

    for host in ("head", "node1"):
        site.type(package, on=host)
    site.type(hooks, on="node1", status=1)  # too early
    assert a_job_runs()
    site.slurm_conf.write_text(site.slurm_conf.read_text().replace("\n#Prolog=", "\nProlog="))
    site.type(slurm_conf)
    for host in ("head", "node1"):
        site.type(hooks, on=host)
        places = ["/etc", "/opt", "/usr/local", "/var/lib"]
        assert site.run("find", *places, "-name", "*harbor*", "!", "-path", "/etc/prometheus/*", on=host).stdout == ""
    running.release()
    assert running.wait().slurm_state() == "COMPLETED" and a_job_runs()
    site.wait_until_idle()


def test_every_script_that_can_run_here_has(site):
    left = [block for block in manual.blocks() if "harbor" in block.script and block.script not in site.typed]
    assert {(block.page, block.heading) for block in left if block.page != "adding"} <= ELSEWHERE.keys()
