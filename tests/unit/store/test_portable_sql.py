"""Only store/sqlite may use SQLite's own dialect, and only store/ may use SQL at all."""

import ast
import re
from pathlib import Path

import pytest

import harbor_slurm

PACKAGE = Path(harbor_slurm.__file__).parent
STATEMENT = re.compile(
    r"(?s)^\s*(select\s.*\sfrom \w|insert into \w|update \w+ set |delete from \w+( where|$)|pragma \w)"
)
DIALECT = re.compile(
    r"""\b_?rowid\b | \bpragma\b | \bsqlite_ | \b(insert|update)\ or\  | \breplace\ into\b | \?\d | \bglob\b
    | \b(json_\w+|instr|ifnull|iif|total|group_concat|strftime|typeof)\( | \blimit\ -\d | \bindexed\ by\b | \bas\ blob\b
    | (\(|\bwhere\ |\band\ |\bby\ )\+\w  # a unary plus
    | \b(max|min)\([^()]*,  # of several values, and not of a column
    | \bvalues\ \(null\b  # for a key that the database makes up
    """,
    re.VERBOSE,
)


def strings_in(path):
    """Returns the text of every string in a module, except its docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [node.value for node in constants if isinstance(node.value, str)]


@pytest.mark.parametrize(
    "sql",
    [
        "order by rowid",
        "insert or replace into a",
        "a = ?1",
        "json_each(?)",
        "limit -1",
        "max(+a)",
        "max(a, b)",
        "a glob ?",
    ],
)
def test_the_dialect_is_recognised(sql):
    assert DIALECT.search(sql)


def test_the_repositories_use_none_of_it():
    texts = [text for path in PACKAGE.glob("store/*.py") for text in strings_in(path)]
    assert sum(bool(STATEMENT.search(text)) for text in texts) > 100
    assert [text for text in texts if DIALECT.search(text)] == []


def test_no_other_package_holds_sql_or_reaches_the_database():
    for path in PACKAGE.rglob("*.py"):
        if path.relative_to(PACKAGE).parts[0] != "store":
            source = path.read_text()
            assert not re.search(r"store\.db\b|store\.sqlite\b|import sqlite|bundles\.where\(", source), path
            if re.search("select |insert into|delete from|update |pragma ", source):
                assert [text for text in strings_in(path) if STATEMENT.search(text)] == [], path
