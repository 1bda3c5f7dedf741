"""The settings under `load`."""

import re

import pytest
from msgspec import ValidationError, convert

from harbor_slurm.config.load_tests import LoadSettings


@pytest.mark.parametrize("wrong", [{"gpu_burn": "gpu_burn"}, {"srun_options": ["-A ops"]}, {"nccl": False}])
def test_wrong_settings_are_named(wrong):
    with pytest.raises(ValidationError, match=re.escape(next(iter(wrong)))):
        convert(wrong, LoadSettings)
