"""The body for Slack's incoming webhooks, and for the chat servers that imitate them."""

import html
import re

import msgspec

LONGEST = 3_900  # Slack splits a message at 4,000 characters, which would break the code block


def body(subject: str, text: str) -> bytes:
    """Returns the JSON of a message: the subject in bold, and the text in a code block."""
    head, rest = f"*{_inert(subject).replace('*', '')}*\n", _inert(text).strip("\n")
    room = LONGEST - len(head) - 50
    if len(rest) > room:
        rest = rest[:room].rpartition("\n")[0] + "\n\nThe rest: harbor incidents"
    return msgspec.json.encode({"text": f"{head}```\n{rest}\n```", "unfurl_links": False, "unfurl_media": False})


def _inert(text: str) -> str:
    """Escapes text so that it mentions nobody and cannot end the code block.

    Slack mentions by <!channel>, and Mattermost by a bare @channel."""
    return re.sub(r"@(?=\w)", "@\u200b", html.escape(text, quote=False)).replace("`", "'")
