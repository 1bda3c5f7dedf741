"""The table of `harbor-job`."""

import time

import pytest

from harbor_slurm.commands import connection
from harbor_slurm.features.jobs.api import JobQuery, Row, TableQuery
from harbor_slurm.features.jobs.columns import COLUMNS
from harbor_slurm.features.jobs.table import render
from harbor_slurm.util.errors import BadInput
from tests.support.commands import harbor


@pytest.fixture
def in_tokyo(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("job", "column", "cell"),
    [
        (7, "JobName", "a-long-name"),
        (7, "NodeList", "n[1-2]"),
        (7, "ExitCode", "2:0"),
        (7, "WorkDir", "/home/ana/run7"),
        (7, "Cause", "workload-failed?"),
        (7, "Fix", ""),
        (8, "Cause", ""),
        (8, "JobName", r"\x3da\x7cb\x1b[2J"),
        (9, "Elapsed", "00:00:31"),
        (9, "Cause", "gpu-off-the-bus"),
        (9, "Device", "gpu5"),
        (9, "Lost", "0.07"),
        ("9.batch", "JobIDRaw", "9.batch"),
    ],
)
def test_a_column(day, job, column, cell):
    assert harbor(day, f"job {job} -nP -o {column}").out == f"{cell}\n"


def test_every_column_has_a_value_for_every_job(day):
    header, *rows = harbor(day, "job -S 2020-01-01 -P -o all").out.splitlines()
    assert header.split("|") == list(COLUMNS) == harbor(day, "job -e").out.split()
    assert [len(row.split("|")) for row in rows] == [len(COLUMNS)] * 6


def test_names_may_be_cut_short_and_given_a_width(day):
    row = harbor(day, "job 7 -o 'jobid%4,JOBN%-6 nodel,exit,cause'").out.splitlines()[2]
    assert row == "   7 a-lon+ n[1-2]   2:0      workload-failed?"


def test_values_are_formatted_on_the_client_in_its_own_zone(in_tokyo):
    chosen = [("Start", None), ("End", None), ("Slowdown", None), ("Elapsed", None)]
    text = render(
        [Row([1772000000, None, -31.2, 90_061], True)], chosen, connection.display(), parsable=True, header=False
    )
    assert text == "2026-02-25T15:13:20|Unknown|-31%|1-01:01:01\n"


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("=cmd|x", r"\x3dcmd\x7cx"),
        (" +1", r" \x2b1"),
        ("-2", r"\x2d2"),
        ("@a", r"\x40a"),
        ("\t=a", r"\t=a"),
        ("a=b", "a=b"),
    ],
)
def test_a_name_is_no_formula_in_parsable_output(name, shown):
    assert render([Row([name], False)], [("JobName", None)], connection.display(), True, False) == f"{shown}\n"


def test_the_reply_holds_only_the_columns_that_were_asked_for(day):
    assert day.ask(TableQuery(JobQuery(["7"]), ["JobID", "GPUs"]), uid=1000).rows == [Row(["7", 16], False)]
    with pytest.raises(BadInput, match="no column 'Later'"):
        day.ask(TableQuery(JobQuery(["7"]), ["Later"]))
