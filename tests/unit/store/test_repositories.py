"""The small repositories: nodes, hooks, the audit log, the outbox, sign-ins and what they count."""

from collections import Counter

from harbor_slurm.model.health import Maintenance
from harbor_slurm.store.baselines import Acceptance, Baseline
from harbor_slurm.store.intents import Intent
from harbor_slurm.store.maintenance import PlannedWork
from harbor_slurm.store.node_states import StoredStatus
from harbor_slurm.store.sign_ins import MOST
from tests.support.records import attempt, hook_bundle

HEALTHY = StoredStatus(65, "healthy", "", "")


def test_the_count_of_peers_follows_every_change(store):
    def learn(node, device_id, best, at):
        store.baselines.learn(node, {("slot", "pcie.width", device_id): Baseline("like", best, at, at)})

    for step in (("a", "1", 16, 1), ("b", "2", 8, 1), ("c", "3", 16, 9), ("b", "2", 16, 2), ("a", "4", 4, 3)):
        learn(*step)
    counts = store.baselines.peer_counts("pcie.width", "like")
    assert Counter({best: count for _, best, count in counts}) == {16: 2, 4: 1}
    assert store.baselines.nearby_peers("pcie.width", "like", "a", "3") == [
        ("a", "slot", "4", 4),
        ("c", "slot", "3", 16),
    ]
    store.retention.prune(4, 0, 0)
    assert store.baselines.peer_counts("pcie.width", "like") == [("slot", 16, 1)]


def test_an_accepted_value_replaces_the_last_and_may_be_text_or_zero(store):
    for value in (8, "1.2", 0):
        store.baselines.accept("n1", acceptance := Acceptance("slot", "x", value, "ana@example.org", 5, "why"))
        assert store.baselines.accepted("n1") == [acceptance]


def test_a_job_runs_from_its_prolog_until_an_epilog_follows(store):
    for at, (hook, job_id) in enumerate([("prolog", "10"), ("epilog", "10"), ("prolog", "10"), ("prolog", "9")], 1):
        store.intake.add_bundle(hook_bundle(hook, job_id, at), at)
    assert store.evidence.running("n1") == ["9", "10"] and store.evidence.last_hook_at("n1", "epilog") == 2
    store.intake.add_bundle(hook_bundle("epilog", "9", 5), 5)
    assert store.evidence.running("n1") == ["10"]


def test_a_reservation_covers_a_node_only_while_no_job_runs_there(store):
    record = Maintenance(nodes=["n1"], since="", until="", by="root", reservation="repairs")
    store.maintenance.save(window := PlannedWork(0, 9000, record))
    store.attempts.put([attempt("1", 1000, 2000)])
    for hook, job_id, at in (("prolog", "2", 3000), ("epilog", "2", 4000), ("prolog", "3", 5000)):
        store.intake.add_bundle(hook_bundle(hook, job_id, at), at)
    assert [at for at in range(500, 6000, 1000) if store.maintenance.covers("n1", at)] == [500, 2500, 4500]
    assert store.maintenance.nodes_under_way(500) == {"n1"}
    record.state = "ended"
    store.maintenance.save(window)
    assert store.maintenance.unfinished() == [] and store.maintenance.ending_after(0) == [window]


def test_changed_nodes_are_evaluated_first_and_quiet_evidence_can_wait(store):
    states = store.node_states
    for node in "abc":
        states.mark_heard(node, 1000)
        states.note_evidence(node, 1000, changed=False, can_wait=False)
    states.mark_evaluated(list("abc"))
    states.note_evidence("a", 1100, changed=False, can_wait=True)
    states.note_evidence("b", 900, changed=False, can_wait=False)
    states.note_evidence("c", 1100, changed=True, can_wait=False)
    assert states.pending(False, 9) == [("c", True), ("b", False)] and states.changed() == {"c"}
    states.mark_pending(["a", "c"])
    assert states.pending(True, 9) == [("c", True), ("a", False)] and states.count_pending() == 3


def test_a_node_is_listed_while_the_scheduler_or_its_evidence_knows_it(store):
    states = store.node_states
    states.mark_heard("heard", 5)
    states.sync_with_scheduler(["heard", "silent", "removed"])
    assert states.outdated(5, 900, 9) == ["heard"]
    states.save("heard", 5, HEALTHY, "h100 50%_load")
    states.sync_with_scheduler(["silent"])
    assert states.all() == [("heard", 5, HEALTHY), ("silent", None, None)] and states.outdated(5, 900, 9) == []
    assert [states.labelled(text) for text in ("H100", "%_", "h_00")] == [{"heard"}, {"heard"}, set()]
    assert (states.knows("silent"), states.knows("removed"), states.unwell()) == (True, False, [])


def test_a_node_is_drained_if_that_was_the_last_action_on_it(store):
    for at, (node, action) in enumerate([("a", "drained"), ("b", "drained"), ("a", "resumed"), ("b", "opened")]):
        store.audit.add(at, "root", action, "", node=node)
    assert store.audit.drained_nodes() == {"b"} and store.audit.last_time("a", "drained", "resumed") == 2
    assert (store.audit.latest(), store.audit.latest(before=2)) == (4, 2)


def test_only_its_own_principal_concludes_an_intent(store):
    number = store.intents.add(intent := Intent("n1", "why", True, "drain"), "ana@example.org", 100)
    assert (store.intents.under_way(number, "ana@example.org"), store.intents.under_way(number, "0")) == (intent, None)
    assert store.intents.draining(0, 101) == store.intents.touched_since(999, 101) == {"n1"}
    store.intents.conclude(number, "failed", 102)
    assert store.intents.draining(0, 103) == set()


def test_a_destination_fails_with_its_latest_error_until_a_message_gets_through(store):
    def send(due, sent, error):
        store.outbox.add("ops", "mail", 1, b"")
        store.outbox.conclude(store.outbox.claim("ops", "mail", 1, 60), due, sent, error)

    send(None, None, "refused")
    send(99, None, "timed out")
    assert store.outbox.failing() == [("ops", "mail", 1, 1, "timed out")]
    send(None, 2, None)
    assert store.outbox.failing() == [("ops", "mail", 1, 0, "timed out")]


def test_groups_of_facts_do_not_mix(store):
    store.powered_down.replace({"n1", "n2"}, 1)
    store.powered_down.replace({"n2", "é*"}, 2)
    assert [store.outbox.note_addresses(to, {to}, 1) for to in ("ops", "ops2", "ops")] == [set(), set(), {"ops"}]
    assert store.powered_down.nodes() == {"n2", "é*"}


def test_a_link_works_once_and_a_users_oldest_gives_way(store):
    others = store.sign_ins.issue("link", "bo", 0, 600)
    links = [store.sign_ins.issue("link", "007", at, 600) for at in range(MOST + 1)]
    assert [store.sign_ins.redeem(link, 50) for link in (links[0], links[1], links[1], others)] == [
        None,
        "007",
        None,
        "bo",
    ]
    assert store.sign_ins.redeem(links[2], 999) is None


def test_a_job_that_two_merged_incidents_hit_counts_once(store):
    for incident, job_id, hours in ((1, "1", 5), (1, "2", 1), (2, "1", 3), (2, "2", 4)):
        store.incidents.hit(incident, attempt(job_id), hours)
    store.incidents.move_jobs(1, 2)
    assert (store.incidents.jobs(1), store.incidents.jobs(2)) == ([], [("1", "ana", 5), ("2", "ana", 4)])
