"""`harbor doctor` on an installed cluster. What is broken is a copy, or is put right at once."""

import json
import shutil

import pytest

from tests.e2e.conftest import NEWER, only_on
from tests.support.waiting import until

pytestmark = [pytest.mark.slurm, only_on(NEWER)]
SOUND = ("settings", "slurm.conf", "munge", "accounting")  # earlier tests can leave warnings on the others


def doctor(site, *variables, **where):
    done = site.run("env", *variables, "harbor", "doctor", "--json", check=False, **where)
    assert not done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == bool(summaries(report, "fault"))
    return report


def summaries(report, status):
    found = {}
    for check in report["checks"]:
        if check["status"] == status:
            found[check["link"]] = f"{found.get(check['link'], '')}{check['summary']} {check['fix']} "
    return found


def test_a_sound_install_from_the_head_a_node_and_a_user(site):
    def sound():
        report = doctor(site)
        assert not summaries(report, "fault")
        return report

    head, node, user = until(sound, 60), doctor(site, on="node1"), doctor(site, on="node1", user="alice")
    assert summaries(head, "ok").keys() >= set(SOUND) <= summaries(node, "ok").keys()
    assert "None is needed" in summaries(head, "ok")["recorder"] and "It runs" in summaries(node, "ok")["recorder"]
    assert not summaries(user, "fault") and "Only root" in summaries(user, "unchecked")["recorder"]
    areas = {area["area"]: area for area in user["coverage"]["areas"]}
    assert "nvml" in [source["name"] for source in areas["gpu"]["sources"]]
    assert len(areas["inference"]["blind"]) == areas["inference"]["signatures"] > 0


def test_several_broken_links_are_each_told_with_their_fix(site):
    copy = site.dir / "doctors-copy"
    shutil.copytree(site.etc, copy)
    (copy / "hooks/epilog").unlink()
    (copy / "harbor.yaml").write_text(site.config.read_text().replace("head:8742", "head:8743"))
    site.signal("node1", "recorder", "STOP")
    try:
        report = doctor(site, f"HARBOR_CONFIG={copy}/harbor.yaml", on="node1")
    finally:
        site.signal("node1", "recorder", "CONT")
    faults = summaries(report, "fault")
    assert faults.keys() == {"slurm.conf", "hooks", "recorder", "server"}
    assert f"Add the lines of {copy}/slurm.conf" in faults["slurm.conf"]
    assert "epilog in" in faults["hooks"] and "suspended" in faults["recorder"]
    assert "Connection refused" in faults["server"] and "harbor-serve.service" in faults["server"]
    assert summaries(report, "ok").keys() == {"settings", "munge", "accounting"}
    assert summaries(report, "unchecked").keys() == {"nodes", "clocks", "mail"} and report["coverage"] is None


def test_no_munged_and_a_slurm_conf_that_lost_a_line(site):
    settings, slurm_conf = site.etc / "no-munge.yaml", site.dir / "slurm/edited.conf"
    settings.write_text(site.config.read_text() + "munge_socket: /run/none\n")
    slurm_conf.write_text(site.slurm_conf.read_text().replace("\nEpilog=", "\n#Epilog="))
    try:
        report = doctor(site, f"HARBOR_CONFIG={settings}", f"SLURM_CONF={slurm_conf}")
    finally:
        settings.unlink()
        slurm_conf.unlink()
    faults = summaries(report, "fault")
    assert faults.keys() == {"munge", "slurm.conf"} and "lacks Harbor's Epilog" in faults["slurm.conf"]
    assert "MUNGE must be repaired" in summaries(report, "unchecked")["server"]


def test_a_host_with_another_munge_key(site):
    key, settings = site.dir / "etc/other.key", site.etc / "other-key.yaml"
    key.write_text("another key" * 8)
    key.chmod(0o600)
    files = [f"--key-file={key}", "--socket=/run/other", "--pid-file=/run/other.pid", "--seed-file=/run/other.seed"]
    site.daemon("head", "other-munged", "munged", "-F", "-f", *files)
    settings.write_text(site.config.read_text() + "munge_socket: /run/other\n")
    try:
        until(lambda: site.succeeds("munge", "-n", "-S", "/run/other"))
        faults = summaries(doctor(site, f"HARBOR_CONFIG={settings}"), "fault")
    finally:
        site.signal("head", "other-munged", "TERM")
        settings.unlink()
    assert faults.keys() == {"munge"} and "the server's munge.key" in faults["munge"]


def test_a_server_that_root_starts_leaves_root_for_a_uid_with_no_account(site):
    if not site.separate_users:
        pytest.skip("separate users need root")
    status = site.run("bash", "-c", "grep -E '^(Uid|Gid|Groups|CapPrm):' /proc/$(</run/server.lab)/status").stdout
    assert set(status.split()) == {"Uid:", "Gid:", "Groups:", "CapPrm:", "60742", "0" * 16}
    assert site.run("stat", "-c", "%u", "/mnt/state", "/mnt/state/store/harbor.db").stdout.split() == ["0", "60742"]
