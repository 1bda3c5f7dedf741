"""Loads the signature library."""

from functools import cache

from harbor_slurm import resources, yamlfile
from harbor_slurm.diagnosis.signature import Signature
from harbor_slurm.errors import BadInput


@cache
def signatures() -> list[Signature]:
    by_id: dict[str, Signature] = {}
    for path in sorted(resources.folder("signatures").glob("*/*.yaml")):
        for signature in yamlfile.load(path, list[Signature], shipped=True) if path.parent.name != "patterns" else ():
            if by_id.setdefault(signature.id, signature) is not signature:
                raise BadInput(f"{path}: the id {signature.id} is taken")
    return list(by_id.values())
