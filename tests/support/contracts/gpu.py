"""What every GPU back end must do. A test class inherits this and gives the fixtures that its docstring names."""

import re
from copy import deepcopy

import pytest

from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.sample import COUNTERS, ReadRequest
from harbor_slurm.config.load_tests import LoadSettings
from harbor_slurm.gpus.backend import BY_SOURCE, for_node, tool_parsers
from harbor_slurm.gpus.base import DRIVER_NOT_LOADED
from harbor_slurm.gpus.load_test import NotRun
from harbor_slurm.model.readings import GPU_SOURCES, READINGS, VITAL
from harbor_slurm.model.records import Event
from harbor_slurm.util.process import Output


class GpuContract:
    """Needs `backend`, and `host_root`: a machine with at least one healthy GPU, whose driver this process can reach.

    It only reads, so it may run on real hardware.
    """

    @pytest.fixture
    def collector(self, backend, host_root):
        collector = backend.collector()()
        yield collector
        collector.release()

    @pytest.fixture
    def sample(self, collector):
        return collector.read(ReadRequest(), Watchdog())

    def test_it_is_chosen_where_its_gpus_are(self, backend, host_root, tmp_path):
        assert backend.available(host_root) and for_node(host_root) is backend
        assert not backend.available(str(tmp_path / "nothing"))
        assert BY_SOURCE[backend.source] is backend and backend.source in GPU_SOURCES

    def test_it_lists_gpus_by_their_pci_address_with_their_identity(self, backend, sample):
        assert (sample.source, sample.error) == (backend.source, "") and sample.enumeration
        for location in sample.enumeration:
            kind, labels = sample.parts[location]
            assert re.fullmatch(r"pci/[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}", location)
            assert kind == "gpu" and labels["uuid"] and labels["model"]

    def test_each_vital_reading_is_a_value_or_a_gap_and_never_both(self, sample):
        for location in sample.enumeration:
            gaps = {name for part, name, _, _ in sample.gaps if part == location}
            assert set(VITAL) <= sample.values[location].keys() | gaps and gaps.isdisjoint(sample.values[location])
            assert sample.values[location]["gpu.lost"] == 0

    def test_its_readings_have_the_common_names(self, sample):
        names = {name for values in sample.values.values() for name in values}
        assert [name for name in names if name not in READINGS and not re.search(r"_link\d+$", name)] == []

    def test_it_reads_only_the_gpus_that_are_asked_for(self, collector, sample):
        last = sample.enumeration[-1]
        narrow = collector.read(ReadRequest(COUNTERS, [last], enumeration=sample.enumeration), Watchdog())
        assert [location for location in narrow.values if location.startswith("pci/")] == [last]
        assert collector.read(ReadRequest(gpus=[]), Watchdog()).values == {}

    def test_it_lists_each_gpus_processes(self, sample):
        for location in sample.enumeration:
            assert sample.values[location]["gpu.processes"] == len(sample.processes[location])

    def test_it_reads_again_after_a_release(self, collector, sample):
        collector.read(ReadRequest(keep=sample.enumeration), Watchdog())
        collector.release()
        assert collector.read(ReadRequest(), Watchdog()).enumeration == sample.enumeration

    def test_it_shows_progress_so_that_a_slow_reading_is_no_hang(self, collector):
        watchdog = Watchdog()
        before = watchdog.progress()[0]
        collector.read(ReadRequest(), watchdog)
        assert watchdog.progress()[0] != before

    def test_a_load_tool_that_prints_nothing_has_not_passed(self, backend):
        plan = backend.load_tests(LoadSettings(), 2, 60)
        assert plan.tests and backend.load_tests(LoadSettings(), 0, 60).tests == []
        for test in plan.tests:
            try:
                problems = [measurement.problem for measurement in test.read(Output("", 0), 2)]
            except NotRun as error:
                problems = [str(error)]
            assert any(problems), test.name

    def test_its_parsers_are_offered_to_explain_and_take_no_other_text(self, backend):
        modules = {module.__name__ for module in backend.tool_parsers()}
        parsers = [parser for parser in tool_parsers() if parser.parse.__module__ in modules]
        assert {parser.parse.__module__ for parser in parsers} == modules
        assert [device for parser in parsers for device in parser.parse("epoch 1: loss 0.3\n")] == []

    def test_it_classifies_even_an_unknown_code_and_leaves_other_events_alone(self, backend):
        events = [Event("n1", "kernel.oops", 1), Event("n1/pci/0000:3b:00", backend.error_event, 2, {"code": 99_999})]
        given = deepcopy(events)
        other, own = backend.classify_events(events)
        assert events == given and other == events[0] and {"code", "kind", "action", "meaning"} <= own.fields.keys()


class SimulatedGpuContract(GpuContract):
    """Also needs `hardware`, with `lose(index)`, `lose_the_driver()`, `start_process(index, pid)` and `open_gpus()`."""

    def test_only_the_kept_gpus_stay_open_and_none_after_a_release(self, collector, sample, hardware):
        assert hardware.open_gpus() == []
        first = sample.enumeration[:1]
        collector.read(ReadRequest(gpus=first, keep=first), Watchdog())
        assert hardware.open_gpus() == [0]
        collector.release()
        assert hardware.open_gpus() == []

    def test_a_process_is_listed_on_its_gpu_alone(self, collector, hardware):
        hardware.start_process(1, 4242)
        sample = collector.read(ReadRequest(), Watchdog())
        assert {gpu: pids for gpu, pids in sample.processes.items() if pids} == {sample.enumeration[1]: [4242]}

    def test_a_lost_gpu_is_told_of_and_the_others_are_still_read(self, backend, collector, sample, hardware):
        hardware.lose(1)
        after = collector.read(ReadRequest(), Watchdog())
        assert backend.fault_of(after.enumeration[1]) == "gpu.lost"
        assert after.values[sample.enumeration[0]]["gpu.lost"] == 0

    def test_a_missing_driver_is_a_gap_and_no_reading(self, backend, collector, hardware):
        hardware.lose_the_driver()
        sample = collector.read(ReadRequest(), Watchdog())
        assert (sample.error, sample.values, sample.enumeration) == (DRIVER_NOT_LOADED, {}, None)
        assert [name for _, name, _, _ in sample.gaps] == [backend.source]
