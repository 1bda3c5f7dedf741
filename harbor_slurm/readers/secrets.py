"""Takes tokens and passwords out of text before it leaves a node."""

import re

_SECRETS = [
    re.compile(pattern)
    for pattern in (
        r"(?i)((?:token|secret|passw(?:or)?d|passphrase|(?:api|access|private|secret|account)[_-]?key(?:_id)?|credentials?"
        r"|signature|\bsig)[\"']?\s*(?:[:=]|\.{3,})\s*[\"']?)[^\s\"',&]{4,}",
        r"(?i)((?<!-)--[\w-]{0,64}(?:token|password|secret|key)[\"']?[ =,]+[\"']?)[^\s\"',]+",
        r"(?i)((?:authorization[\"']?\s*[:=]\s*[\"']?\w+|bearer) )[^\s\"']+",
        r"(://[^/\s:@]*:)[^/\s@]+(?=@)",
        r"(wandb login )\S+",
        r"()\b(?:hf_|sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|nvapi-|wandb_v1_|AKIA|ASIA|AIza|eyJ)[\w.-]{14,}",
        r"()^[A-Za-z0-9+/]{60,}={0,2}$",  # a line of a key in PEM
    )
]


def scrub(text: str) -> str:
    for secret in _SECRETS:
        text = secret.sub(r"\1[removed]", text)
    return text
