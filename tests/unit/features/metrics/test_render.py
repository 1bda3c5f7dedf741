"""The metrics' labels, and the shipped dashboard."""

import json
import re
from typing import get_args, get_type_hints

import pytest

from harbor_slurm.features.metrics import render
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.util import resources

DASHBOARD = json.loads((resources.folder("monitoring") / "dashboard.json").read_text())


@pytest.mark.parametrize(
    ("layer", "owner", "area"),
    [
        ("nvlink", "provider", "gpu"),
        ("network", "provider", "fabric"),
        ("pcie", "provider", "node"),
        ("gpu", "tenant", "job"),
    ],
)
def test_the_area_says_where_to_look_first(layer, owner, area):
    assert render.area_of(layer, owner) == area


def test_every_verdict_has_its_series():
    hints = get_type_hints(Diagnosis)
    assert (get_args(hints["verdict"]), get_args(hints["hardware"])) == (render.VERDICTS, render.HARDWARE)


def test_the_dashboard_fits_its_grid_and_declares_its_variables():
    boxes = [panel["gridPos"] for panel in DASHBOARD["panels"]]
    cells = [(box["x"] + x, box["y"] + y) for box in boxes for x in range(box["w"]) for y in range(box["h"])]
    assert len(cells) == len(set(cells)) and max(cells)[0] < 24
    text = json.dumps(DASHBOARD)
    assert set(re.findall(r"\$\{?([a-z]\w*)", text)) == {item["name"] for item in DASHBOARD["templating"]["list"]}
    routes = ("/", "/node/${__value.raw}", "/incident/${__value.raw}")
    assert set(re.findall(r'"url": "(.*?)"', text)) == {"${panel:raw}" + route for route in routes}
