import pytest

from harbor_slurm.store.backend import memory_store


@pytest.fixture
def store():
    return memory_store()
