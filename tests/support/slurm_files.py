"""Slurm's configuration files, for tests of which GPUs a job had."""

FILES = "Name=gpu File=/dev/nvidia[0-3]"  # a line of gres.conf
WITH_GRES = "GresTypes=gpu\nNodeName=n[1-3] Gres=gpu:8"  # a slurm.conf


def write(folder, **files):
    """Writes NAME.conf for each text that is not None."""
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        if text is not None:
            (folder / f"{name}.conf").write_text(text)
