"""Builds PromQL selectors in which every name stays text, and maps labels to the scheduler's node names."""

import json
import re
from collections.abc import Iterable, Mapping

from harbor_slurm.config.prometheus import PrometheusSettings

DOMAIN_AND_PORT = r"(?:\.[A-Za-z][^:]*)?(?::[0-9]+)?"


def selector(names: Iterable[str], *matchers: str) -> str:
    return "{" + ",".join([one_of("__name__", names), *matchers]) + "}"


def one_of(label: str, values: Iterable[str]) -> str:
    return matching(label, alternatives(values))


def narrowed(whole: str, match: Mapping[str, str]) -> str:
    """Returns the selector with more matchers."""
    if not match:
        return whole
    name, _, inner = whole.partition("{")
    matchers = [inner.removesuffix("}"), *(matching(label, pattern) for label, pattern in match.items())]
    return name + "{" + ",".join(filter(None, matchers)) + "}"


class NodeMap:
    """Tells which of some nodes a series is about."""

    def __init__(self, settings: PrometheusSettings, nodes: Iterable[str]) -> None:
        self._label = settings.node_label
        self._by_host = {settings.node_format.replace("{node}", node): node for node in nodes}
        wanted = set(self._by_host.values())
        self._by_host |= {host: node for host, node in settings.node_names.items() if node in wanted}
        self._named = settings.node_names
        self._elsewhere = {host for host, node in settings.node_names.items() if node not in wanted}

    @property
    def matcher(self) -> str:
        return matching(self._label, f"(?:{alternatives(self._by_host)}){DOMAIN_AND_PORT}")

    def mentioned_in(self, label: str) -> str:
        """Returns a matcher for free text, such as a port's description, that holds a node's name as a word."""
        return matching(label, rf"(?:.*[^\w.-])?(?:{alternatives(self._by_host)})(?:[^\w-].*)?")

    def node_in(self, text: str) -> str | None:
        """Returns the node that the text names, if it names exactly one."""
        nodes = {self.node_of({self._label: word}) for word in words_of(text)} - {None}
        return nodes.pop() if len(nodes) == 1 else None

    def node_of(self, labels: Mapping[str, str]) -> str | None:
        value = labels.get(self._label, "")
        host = re.sub(r":[0-9]+$", "", value)
        for name in (value, host, re.sub(r"\.[A-Za-z].*", "", host)):
            if name in self._elsewhere:
                return None
            if name in self._by_host:
                return self._by_host[name]
        return None

    def host_of(self, labels: Mapping[str, str]) -> str:
        """Returns the host in a series' label.

        It is empty for one of `node_names`, of which a node may have several.
        """
        value = labels.get(self._label, "")
        host = re.sub(r":[0-9]+$", "", value)
        return "" if value in self._named or host in self._named else host

    def domain_of(self, labels: Mapping[str, str]) -> str:
        """Returns the domain that had to be ignored for the series to fit its node."""
        host = self.host_of(labels)
        return "" if host in self._by_host else domain_in(host)


def domain_in(host: str) -> str:
    return "".join(re.findall(r"\.([A-Za-z][^:]*?)\.?(?::[0-9]+)?$", host))


def words_of(text: str) -> list[str]:
    return re.findall(r"[\w.-]+", text, re.A)


def alternatives(values: Iterable[str]) -> str:
    # re.escape also escapes white space, which RE2 may refuse.
    return "|".join(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", value) for value in sorted(set(values)))


def matching(label: str, pattern: str) -> str:
    # PromQL's strings take every escape that JSON writes.
    return f"{label}=~{json.dumps(pattern, ensure_ascii=False)}"
