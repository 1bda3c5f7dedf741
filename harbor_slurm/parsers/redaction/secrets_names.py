"""Decides whether the value that goes with a name may be shown. It may not, unless one of them shows it harmless."""

import re
from functools import lru_cache

_SECRET_ENDING = re.compile(
    r"(?:token|secret|passw(?:or)?d|passphrase|passcode|credentials?|authorization|cookie|signature"
    r"|(?:api|access|private|secret|account|licen[cs]e)key|(?:db|pg|ssh|user|admin|root)(?:pass|pw))$"
)
_SECRET_WORDS = frozenset("key pass pw pwd auth cred creds sig pin pat jwt otp bearer".split())
# Which key or token a program stumbled over is the error itself.
_OF_DATA = frozenset("missing unexpected unknown duplicate full such sort primary bos eos pad unk mask".split())
_HARMLESS = frozenset(
    """
    account action activation addr address algo algorithm arch architecture backend branch cause class cmd code comm
    command component config cwd dataset date desc description detail details dev device devices dim dir directory
    driver dtype err errno error errors event exception exitcode expected failed fatal file filename fn folder
    format func function got gpu hca hint host hostname hosts iface ifname implementation info interface job kernel
    kind label layer layout level library line loc logger map message method mode model module msg name nic node
    nodelist nodes note op opcode operation optimizer optype partition path peer phase precision proto protocol qos
    queue rank reason result revision scheduler server severity shape signal size split stage state status step
    strategy task time timestamp traceback transport type unit url user username version warn warning what where
    worker
    """.split()
)
_OF_A_LIBRARY = re.compile(
    r"(?:SLURM|NCCL|CUDA|NVIDIA|TORCH|PYTORCH|UCX|OMP|OMPI|MKL|FI|GLOO|HIP|HSA|ROCR|XLA|VLLM|MASTER|LC)_[A-Z0-9_]+"
)
_NOTHING = re.compile(
    r"(?i:none|null|nil|true|false|yes|no|on|off|nan|-?inf|n/a|auto|default|unknown)|\W*|\[removed\]"
    r"|\$\{?[A-Z_]+\}?|\{\w*\}|<[\w/| -]{1,30}>|%[sdr]"
)
_FIGURE = re.compile(
    r"[-+~<>]?\.?\d[-+\d.,:/xeTZ%]*(?:[kKMGT]?i?[bB](?:/s|ps)?|[munk]?s|[KMGTWCdh]|[MG]Hz|it/s|s/it|min|sec)?"
    r"|0x[0-9a-fA-F]{1,16}|[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}(?:\.\d)?|[\d.:]+<\d+>"
    r"|[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7}|[\d_+]+\.(?:batch|extern|interactive)"
)
_HARDWARE = re.compile(r"(?:GPU|MIG)-[0-9a-f-]+|(?:cuda|cpu|gpu|mlx\d_|ib|eth)[:\d,]*|torch\.\w+|b?float\d+|u?int\d+")
_PATH = re.compile(
    r"(?:~|\.\.?)?/[\w.@~/:,%{}$*-]*|[a-z][\w+]*://\S*|[\w.-]+/[\w./-]+\.[a-z]\w{1,11}"
    r"|[\w.-]+\.(?:bin|c|cc|cfg|ckpt|cpp|csv|cu|err|gz|h5?|in|jsonl?|log|npy|out|pth?|py|sh|sif|so|tar|txt|ya?ml)(?::\d+)?"
)


@lru_cache(1024)
def words_of(name: str) -> tuple[str, ...]:
    """Splits a name such as `hfAccessToken` or `HF_TOKEN` into lower-case words."""
    return tuple(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))


def is_secret(name: str) -> bool:
    words = words_of(name)
    words = words[:-1] if words[-2:] == ("key", "id") else words
    if not words or (len(words) > 1 and words[-2] in _OF_DATA):
        return False
    return words[-1] in _SECRET_WORDS or bool(_SECRET_ENDING.search(words[-1]))


def may_show(name: str, value: str) -> bool:
    if _NOTHING.fullmatch(value):
        return True
    if is_secret(name):
        return bool(re.fullmatch(r"\d{1,3}", value) or (name == "PWD" and value.startswith("/")))
    words, of_the_environment = words_of(name), name.isupper()
    if _OF_A_LIBRARY.fullmatch(name) or _HARDWARE.fullmatch(value) or _PATH.fullmatch(value):
        return True
    if words and (words[-1] in _HARMLESS or _OF_DATA.intersection(words[-2:-1])):
        if not of_the_environment or words[-1] in ("host", "hostname", "node", "user", "error", "fatal", "warning"):
            return True
    if _FIGURE.fullmatch(value):
        return not (of_the_environment and re.fullmatch(r"\d{6,}", value))
    return len(value) <= 5 and not of_the_environment
