"""Rules for the layout of the package and its tests that import-linter cannot state."""

import ast
from functools import cache

from tests.conftest import CHECKOUT

PACKAGE, TESTS = CHECKOUT / "harbor_slurm", CHECKOUT / "tests"


@cache
def modules():
    return {path: ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}


def test_every_module_says_what_it_is_for():
    assert [str(path) for path, tree in modules().items() if not ast.get_docstring(tree)] == []


def test_every_method_of_a_seam_has_a_docstring():
    seams = [path for path in modules() if path.name == "base.py" or path == PACKAGE / "schedulers/runtime.py"]
    assert {path.parent.name for path in seams} >= {"auth", "gpus", "schedulers", "store"}
    bare = [
        f"{path.parent.name}: {node.name}"
        for path in seams
        for node in ast.walk(modules()[path])
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_") and not ast.get_docstring(node)
    ]
    assert bare == []


def test_the_tests_are_laid_out_like_the_package():
    folders = {path.parent.relative_to(TESTS) for path in TESTS.glob("[ui]*/*/**/test_*.py")}
    strays = [folder for folder in folders if not PACKAGE.joinpath(*folder.parts[1:]).is_dir()]
    assert [str(folder) for folder in strays] == ["unit/docs"]
