"""The `panel` and `tls` settings."""

import re

import pytest

from harbor_slurm import config
from harbor_slurm.util.errors import BadInput


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("panel: {url: 'harbor.example.org'}", "should look like https://"),
        ("panel: {links: {BMC: 'javascript:alert(1)'}}", "should be an http or https URL"),
        ("panel: {links: {BMC: 'https://{host}/'}}", "{host} is unknown"),
        ("panel: {proxy: {addresses: [127.0.0.1]}}", "secret_file"),
        ("panel: {proxy: {addresses: [portal], secret_file: /s}}", "should look like 10.0.0.5"),
        ("server: https://head\ntls: {cert_file: /c}", "go together"),
        ("server: http://head\ntls: {ca_file: /c}", "unless server begins with https://"),
    ],
)
def test_mistaken_settings(tmp_path, text, message):
    (tmp_path / "harbor.yaml").write_text(text)
    with pytest.raises(BadInput, match=re.escape(message)):
        config.load(str(tmp_path / "harbor.yaml"))
