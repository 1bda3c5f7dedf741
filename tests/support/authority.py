"""Certificates for loopback, made with openssl."""

import subprocess

REQUEST = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"


def certify(folder, name, *words):
    command = f"{REQUEST} -subj /CN={name} -keyout {name}.key -out {name}.pem".split()
    subprocess.run([*command, *words], cwd=folder, check=True, capture_output=True)


def issue(folder):
    extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:false"]
    certify(folder, "server", "-CA", "ca.pem", "-CAkey", "ca.key", *extensions)
