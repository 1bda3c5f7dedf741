"""The engine works for any signature, reading, kind of part and scheduler, so it names none."""

import ast
from pathlib import Path
from typing import get_args

from harbor_slurm import engine
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.model.kinds import KINDS
from harbor_slurm.model.layers import Layer
from harbor_slurm.model.readings import READINGS
from harbor_slurm.signatures.library import as_shipped

SAME_WORD = {"job", "node"}  # kinds of part, and also the scopes of an edge


def test_the_engine_names_no_signature_tag_layer_reading_event_kind_or_state():
    names = {name for signature in as_shipped() for name in (signature.id, signature.tag, *signature.inputs)}
    names |= {*READINGS, *KINDS, *get_args(Layer), *(outcome.value for outcome in Outcome)}
    named = [
        f"{path.name}:{node.lineno} {node.value}"
        for path in Path(engine.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and node.value in names - SAME_WORD
    ]
    assert named == []
