"""Moves a table's rows into a table of a new shape, within a migration. Released migrations rely on its behaviour."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from harbor_slurm.util.free_space import Disk, amount

BATCH = 1000  # rows
PAGE_SLACK, ROW_OVERHEAD = 1.4, 200  # for pages that are not full; bytes for a row's other columns and its indexes


@dataclass
class Rebuild:
    """The new shape of one table."""

    table: str
    columns: Mapping[str, str]  # each new column's definition, with the SQL that gives its value from an old row
    indexes: Sequence[str] = ()  # each as `[unique] index NAME on TABLE (...)`
    constraint: str = ""
    blobs: Sequence[str] = ()  # the old columns that are large
    json: Sequence[str] = ()  # old columns whose JSON the SQL reads as NAME_json, which is null if it is not valid
    new_name: str = ""

    def estimate_bytes(self, connection: sqlite3.Connection) -> float:
        """Returns about how much the rebuild writes. The old table's pages are reused, so only the log grows."""
        lengths = "".join(f" + total(length({column}))" for column in self.blobs)
        return PAGE_SLACK * float(
            connection.execute(f"select count(*) * {ROW_OVERHEAD}{lengths} from {self.table}").fetchone()[0]
        )

    def run(self, connection: sqlite3.Connection) -> Iterator[None]:
        """Moves the rows, and yields after each batch."""
        name = self.new_name or self.table
        own = "select type, name from sqlite_master where tbl_name = ? and type != 'table' and sql is not null"
        for kind, dependent in connection.execute(own, [self.table]).fetchall():
            connection.execute(f"drop {kind} {dependent}")
        connection.execute(f"alter table {self.table} rename to old_rows")
        connection.execute(f"create table {name} ({', '.join(filter(None, [*self.columns, self.constraint]))})")
        for index in self.indexes:  # now, because each index that is made afterwards reads the whole table again
            connection.execute(f"create {index}")
        texts = "".join(
            f", case when json_valid(cast({column} as text)) then cast({column} as text) end as {column}_json"
            for column in self.json
        )
        # The offset keeps SQLite from merging the two selects, and so from checking the JSON once for each use.
        batch = f"select *{texts} from old_rows where rowid <= ? limit -1 offset 0"
        copy = f"insert into {name} select {', '.join(self.columns.values())} from ({batch})"
        end_of_batch = f"select max(r) from (select rowid as r from old_rows order by rowid limit {BATCH})"
        while (last := connection.execute(end_of_batch).fetchone()[0]) is not None:
            connection.execute(copy, [last])
            connection.execute("delete from old_rows where rowid <= ?", [last])
            yield
        connection.execute("drop table old_rows")


class DiskWatch:
    """Stops a migration before it fills a disk that other programs use too. It raises OSError."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        path = connection.execute("pragma database_list").fetchone()[2]
        self._folder = os.path.dirname(path)  # empty for a database in memory
        self._reserve = Disk.of(self._folder).kept_free() // 2 if self._folder else 0

    def require(self, size: float) -> None:
        if self._folder and (free := Disk.of(self._folder).free) - size < self._reserve:
            raise OSError(
                f"its upgrade needs {amount(size + self._reserve)} free in {self._folder} for a while, and there is "
                f"{amount(free)}. Make room there, or set store_dir to a larger disk. No data was changed"
            )

    def check(self) -> None:
        if self._folder and Disk.of(self._folder).free < self._reserve:
            raise OSError(
                f"its upgrade was undone, because {self._folder} was about to fill up. "
                "Make room there, or set store_dir to a larger disk. No data was changed"
            )
