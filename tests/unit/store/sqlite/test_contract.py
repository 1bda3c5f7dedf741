"""SQLite keeps the contract of the store's database."""

import pytest

from harbor_slurm.config import Settings
from harbor_slurm.store.backend import backend_of
from tests.support.contracts.database import DatabaseContract


class TestSqlite(DatabaseContract):
    @pytest.fixture
    def backend_named(self, tmp_path):
        return lambda name: backend_of(Settings(state_dir=str(tmp_path / name)))
