"""Small pieces of a report's wording."""

from types import SimpleNamespace

import pytest

from harbor_slurm.render import phrases


@pytest.mark.parametrize(
    ("node", "device", "summary", "named"),
    [
        ("n1", "mlx5_0", "mlx5_0 on n1 lost its link", True),
        ("n1", None, "the kernel of n1 panicked", True),
        ("n1", "nvme0n1", "nvme0n1 has used 100 % of its rated endurance", False),
        ("gpu3", "gpu3", "gpu3 negotiated x4 where x16 is expected", False),
        ("gpu3", "gpu3", "gpu3 on gpu3 was words of an error", True),
        ("gpu", "gpu3", "gpu3 fell off the bus", False),
        ("tank", "tank-fs", "tank-fs is degraded", False),
    ],
)
def test_a_finding_always_names_its_node(node, device, summary, named):
    words = phrases.located(SimpleNamespace(node=node, device=device, summary=summary))
    assert words == (summary if named else f"{node}: {summary}")


def test_a_list_of_titles_keeps_its_acronyms():
    assert phrases.listed(["A lost GPU", "NVLink errors", "A lost GPU"]) == "a lost GPU; NVLink errors"
