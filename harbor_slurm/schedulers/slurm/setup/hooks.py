"""The text of the hooks, and of the lines by which slurm.conf calls them."""

import importlib.util
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path

import harbor_slurm
from harbor_slurm.schedulers.slurm.setup.site import HOOK_KEYS
from harbor_slurm.util import resources

_SCRIPTS = {
    "prolog": "prolog/prolog.sh",
    "epilog": "epilog/epilog.sh",
    "healthcheck": "healthcheck/healthcheck.sh",
    "job-end": "epilog/job-end.sh",
    "unkillable": "epilog/unkillable.sh",
}
_NO_SITE_SCRIPTS = "run_site_scripts() { :; }\n"


@dataclass
class Hooks:
    """The hooks of one site. Each is one self-contained script, so that it runs even where Harbor is not installed."""

    folder: Path
    slurm_conf: Path | None = None
    only_nodes: list[str] = field(default_factory=list)
    site: dict[str, list[str]] = field(default_factory=dict)  # the site's own values, by slurm.conf key
    files_with_site_lines: dict[str, list[str]] = field(default_factory=dict)

    def texts(self) -> dict[str, str]:
        """Returns each hook's script, by its file name."""
        return {name: self._hook(name) for name in HOOK_KEYS} | {"mail": self._mail_wrapper()}

    def slurm_lines(self) -> str:
        """Returns the lines for slurm.conf, with the site's own flags and interval kept."""
        flags = [flag for line in self.site.get("PrologFlags", []) for flag in line.split(",")]
        have = {flag.lower() for flag in flags}
        wanted = ["Alloc"] if "nohold" in have else ["Alloc", "DeferBatch"]
        flags += [flag for flag in wanted if flag.lower() not in have]
        # A site's own health check that is switched off must stay so.
        usual = "0" if "HealthCheckProgram" in self.site else "300"
        interval = next((value for value in self.site.get("HealthCheckInterval", []) if value != "0"), usual)
        lines = [
            "# Harbor's lines for slurm.conf. They replace the site's own with the same keys, whose scripts the",
            "# hooks go on running. The hooks must be on every node first: a missing Prolog drains a node.",
            *(f"{key}={self.folder}/hooks/{name}" for name, key in HOOK_KEYS.items()),
            f"PrologFlags={','.join(flags)}",
            f"HealthCheckInterval={interval}",
        ]
        return "\n".join(lines) + "\n"

    def _hook(self, name: str) -> str:
        key = HOOK_KEYS[name]
        start = f"import sys; sys.path += {_import_paths()!a}; from harbor_slurm.agent.oneshot import main; main()"
        values = {
            "config": str(self.folder / "harbor.yaml"),
            "python": sys.executable,
            "one_shot": start,
            "only_nodes": " ".join(self.only_nodes),
        }
        lines = [
            "#!/bin/bash",
            f"# Harbor's {key}, from `harbor init`. Harbor's own part never fails or outlasts its deadline.",
            "# shellcheck disable=SC2034,SC2317",
            *(f"{variable}={shlex.quote(value)}" for variable, value in values.items()),
            f"slurm_conf=${{SLURM_CONF:-{shlex.quote(str(self.slurm_conf or ''))}}}",
        ]
        if scripts := self.site.get(key):
            lines += [
                f"slurm_key={key}",
                f"site_scripts=({shlex.join(scripts)})",
                f"files_with_site_lines=({shlex.join(self.files_with_site_lines.get(key, []))})",
            ]
        site = _script("prolog/site.sh") if scripts else _NO_SITE_SCRIPTS
        return "\n".join([*lines, "", _script("prolog/common.sh"), site, _script(_SCRIPTS[name])])

    def _mail_wrapper(self) -> str:
        values = {
            "config": str(self.folder / "harbor.yaml"),
            "python": sys.executable,
            "mail_program": self.site.get("MailProg", [""])[-1],
        }
        lines = [
            "#!/bin/bash",
            "# Harbor's MailProg, from `harbor init`. It adds a failed job's diagnosis, or sends the mail without.",
            *(f"{variable}={shlex.quote(value)}" for variable, value in values.items()),
        ]
        return "\n".join([*lines, "", _script("epilog/mail.sh")])


def _script(path: str) -> str:
    folder, name = path.split("/")
    lines = (resources.folder(folder) / name).read_text().splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith("# shellcheck shell="))


def _import_paths() -> list[str]:
    """Returns where the packages are. A hook starts Python without the slow `site` module, which would find them."""
    paths = [Path(harbor_slurm.__file__).parent.parent]
    for name in ("pynvml", "msgspec", "yaml", "re2"):
        spec = importlib.util.find_spec(name)
        if spec and spec.origin:
            paths.append(Path(spec.origin).parents[1 if spec.submodule_search_locations else 0])
    return list(dict.fromkeys(map(str, paths)))
