"""No secret of a job's leaves its node, and its error can still be read."""

import random

import msgspec
import pytest

from harbor_slurm.cases.output.job_text import JobText
from harbor_slurm.diagnosis.pipeline import diagnose
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.digest import Digest, Hit, Output
from harbor_slurm.model.pack import Conclusion
from harbor_slurm.model.records import Part
from harbor_slurm.parsers.logs.scan import scan
from harbor_slurm.parsers.redaction.secrets import scrub
from harbor_slurm.signatures.library import signatures
from tests.support.made_up_secrets import BARE, READABLE, TELLING, is_left, passwords, tokens

TOKEN = tokens(random.Random(0))[1]


def sent(text, file="job.out"):
    return scrub(Output([scan(file, text.encode(), iter(()), of_a_job=True)]))


def as_text(output):
    return msgspec.json.encode(output).decode()


def test_a_secret_goes_wherever_its_place_gives_it_away():
    rng = random.Random(1)
    lines = [(secret, form.replace("@@", secret, 1)) for form in TELLING for secret in (*passwords(rng), *tokens(rng))]
    assert [line for secret, line in lines if is_left(secret, scrub(line))] == []
    assert [line for _, line in lines if scrub(scrub(line)) != scrub(line)] == []


def test_a_random_token_goes_with_no_name_beside_it():
    """Chance makes a few look like words."""
    rng = random.Random(2)
    lines = [(token, form.replace("@@", token)) for _ in range(30) for form in BARE for token in tokens(rng)]
    assert sum(is_left(secret, scrub(line)) for secret, line in lines) <= len(lines) // 500


def test_what_a_reader_needs_stays():
    assert [scrub(line) for line in READABLE] == READABLE


def test_the_path_of_a_ranks_log_stays():
    path = "/w/logs/3f2b8c1e-77aa-4c1d-9e0f-5b6a7c8d9e0f_u3j0aiho/attempt_0/1/stderr.log"
    assert scrub(path) == path


def test_a_trace_keeps_only_its_command_and_a_source_line_its_code():
    lines = ["+ curl -s example.org/a", '  File "t.py", line 3, in main', "    f(mask=attention_mask, to='swordfish')"]
    assert scrub(lines) == ["+ curl [removed]", lines[1], "    f(mask=attention_mask, to='[removed]')"]


@pytest.mark.parametrize(
    "before",
    [
        "+ mytool 'first\nswordfish\nlast'",
        "db:\n  password: |\n    swordfish",
        f"-----BEGIN KEY-----\n{TOKEN * 2}\nswordfish=\n-----END KEY-----",
        "CalledProcessError: Command '['curl', '-sf', '-u', 'ana:swordfish', 'https://a.example']' returned 22",
        "CalledProcessError: Command '['mysqldump', '-pswordfish1', 'runs']' returned 2",
        "CalledProcessError: Command '['upload', 'ana', 'swordfish77']' returned 2",
        '  File "t.py", line 2, in <module>\n    login("ana", "swordfish")',
        "DB_PASS=swordfish\nthe server refused swordfish again",
        "x" * 273 + " https://ana:swordfish-and-more@db.example",  # cut before the @
        "y" * 50 + " --password swordfish " + "x " * 1487,  # and before the name, 3,000 bytes above the error
    ],
)
def test_a_secret_goes_that_spans_lines_is_repeated_or_is_cut(before):
    text = as_text(sent(f"{before}\nKeyError: 'labels'\n"))
    assert "swordfish" not in text and "KeyError: 'labels'" in text


def test_no_cut_of_a_long_error_parts_a_secret_from_its_name():
    for words in range(60, 80):
        assert "swordfish" not in as_text(sent(f"ValueError: {'x ' * 200}--password swordfish {'y ' * words}\n"))


def test_a_trace_that_is_joined_to_an_error_goes_too():
    assert "swordfish" not in as_text(sent("ERROR:\n+ mytool swordfish\n"))


def test_every_field_is_scrubbed():
    hit = Hit("job.error", "cause", "rank", 1, TOKEN, {"what": TOKEN, "code": 7}, host=TOKEN, context=[TOKEN])
    output = Output([Digest(f"/logs/{TOKEN}.out", "job", [hit], tail=[TOKEN], gaps=[TOKEN])], [f"{TOKEN}: gone"])
    scrubbed = scrub(output)
    assert not is_left(TOKEN, as_text(scrubbed))
    assert (scrubbed.digests[0].file, scrubbed.digests[0].hits[0].fields["code"]) == ("/logs/[removed].out", 7)


def test_no_verdict_on_the_sample_incidents_changes(samples):
    def verdict(digest):
        case = Case(failed=True, trust_job_logs=True, parts=[Part(JOB, "job")])
        JobText([digest], lambda stamp: stamp and stamp.seconds, 1.8e9, None).add_to(case, lambda host: host, {})
        return Conclusion.of(diagnose(case, signatures()))

    logs = sorted((samples.parent / "incidents").glob("*/*.out"))
    assert logs
    for path in logs:
        digest = scan(path.name, path.read_bytes(), iter(()), of_a_job=True)
        assert verdict(scrub(digest)) == verdict(digest), path
