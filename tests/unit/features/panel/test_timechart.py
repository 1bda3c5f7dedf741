"""The geometry of the panel's charts."""

from harbor_slurm.model.trace import Trace
from harbor_slurm.render.charts import timechart


def test_a_chart_keeps_a_spike_and_draws_no_line_through_a_gap():
    points = [(second, int(second == 5001)) for second in (*range(20_000), *range(80_000, 100_000))]
    chart = timechart.draw([Trace("ecc.uncorrectable", [points], "gpu0", [], "gpu")], timechart.Marker(50_000, "fault"))
    (line,) = chart.plots[0].lines
    assert (line.count("M"), line.count("V0.0"), chart.marker_x) == (2, 1, 50) and len(line) < 5000
