"""A configuration folder that a test fills with `harbor init`, in this process."""

from harbor_slurm import config
from harbor_slurm.features.install.init import install

SERVER = "http://head:8742"


class Etc:
    def __init__(self, folder):
        self.dir, self.slurm_conf = folder / "etc", folder / "slurm.conf"
        self.config, self.unit = self.dir / "harbor.yaml", self.dir / "systemd/harbor-serve.service"
        self.slurm_conf.write_text("ClusterName=test\n")

    def init(self, server=None, directory=None, slurm_conf=None, only=None):
        return install(directory or str(self.dir), server, slurm_conf or str(self.slurm_conf), only)

    def add(self, *lines):
        self.config.write_text(self.config.read_text() + "".join(f"{line}\n" for line in lines))

    def settings(self):
        return config.load(str(self.config))
