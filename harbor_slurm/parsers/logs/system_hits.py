"""Keeps a system log's hits, each with the boot that it belongs to."""

import re
from collections import Counter
from collections.abc import Iterable

from harbor_slurm.model.digest import Digest, Hit, Stamp
from harbor_slurm.parsers.log_patterns.matching import Matched
from harbor_slurm.parsers.log_patterns.patterns import BOOTING, Pattern
from harbor_slurm.parsers.log_patterns.positions import Position
from harbor_slurm.parsers.logs.kept_hits import KeptHits, episode
from harbor_slurm.parsers.text import lines
from harbor_slurm.parsers.text.lines import Line
from harbor_slurm.parsers.text.prefixes import Prefix, speaker

MOST_OF_A_NAME = 20_000  # for each host: ten weeks of one error without a pause
DRIVERS_LOAD = 60  # seconds; a later line that was picked out of a log is not there for being part of a boot
_DRIVERS = re.compile(  # by the name that begins a message
    r"(?P<gpu>NVRM|nvidia|amdgpu|kfd|\[drm)|(?P<network>mlx|infiniband|ib\d|hfi1|efa|ena|cxi|bnxt|i40e|ice |ixgbe|LNet)"
    r"|(?P<storage>nvme|sd |scsi|ata\d|md|megaraid|mpt3sas|blk_|Lustre|(?i:nfs)|XFS|EXT4|BTRFS|ceph|libceph)"
)
_Log = tuple[str | None, str]  # a host, or else the label that tells its lines from others'


class SystemHits:
    """Collects the matched lines of a system log, and follows each host's boots."""

    def __init__(self, prefix: Prefix) -> None:
        self._prefix, self._kept = prefix, KeptHits(MOST_OF_A_NAME)
        self._boots: Counter[_Log] = Counter()
        self._booted: dict[_Log, Stamp | None] = {}
        self._uptime: dict[_Log, float] = {}
        self._unnamed: dict[int, _Log] = {}  # by a hit's line

    def keep(self, matched: Matched, position: Position) -> Hit | None:
        """Keeps a matched line or counts it as a repeat. Returns its hit, or None if it is normal for a boot."""
        pattern, line, hit = matched.pattern, matched.line, matched.hit(position.number)
        hit.location, hit.quote = pattern.location(hit.fields), matched.quote
        if hit.name == "kernel.unplaced" and (driver := _DRIVERS.match(line.text)):
            hit.fields["about"] = str(driver.lastgroup)
        if not hit.stamp:
            earlier = (
                lines.of_system(lines.decode(raw[:400]), self._prefix).stamp for raw in position.before(4000)[:40]
            )
            hit.stamp = next(filter(None, earlier), None)
        log = self._log_of(hit.host, line)
        self._follow_uptime(log, line, booted=pattern.event == "kernel.boot")
        if pattern.event in ("kernel.boot", "kernel.booting"):
            self._booted[log] = hit.stamp
        elif pattern.not_at_boot and self._is_booting(pattern, line, log, hit.stamp):
            return None
        hit.boot = self._boots[log]
        if pattern.heals:
            healed = self._kept.groups[pattern.heals, hit.host]
            for key in [key for key, other in healed.items() if not pattern.part or other.location == hit.location]:
                del healed[key]
        key = (pattern.id, hit.location, log, hit.boot, episode(hit), *hit.fields.values())
        group = self._kept.groups[hit.name, hit.host]
        if key in group:
            group[key].count += hit.count
        else:
            self._kept.add(group, key, hit)
            self._unnamed |= {hit.line: log} if log[1] else {}
        return group[key]

    def _log_of(self, host: str | None, line: Line) -> _Log:
        return host, "" if host or not self._prefix.varies else speaker(line.label)

    def _follow_uptime(self, log: _Log, line: Line, booted: bool = False) -> None:
        """Counts a boot if the line announces one or its uptime went back. A boot that names no host counts for all."""
        if booted or (line.uptime is not None and line.uptime < self._uptime.get(log, 0) - 60):
            known = () if any(log) else (*self._boots, *self._uptime, *((host, "") for _, host in self._kept.groups))
            for rebooted in {log, *known}:
                self._boots[rebooted] += 1
                self._uptime.pop(rebooted, None)
        if line.uptime is not None:
            self._uptime[log] = line.uptime

    def _is_booting(self, pattern: Pattern, line: Line, log: _Log, stamp: Stamp | None) -> bool:
        booted = self._booted.get(log)
        uptime = line.uptime if line.uptime is not None or not (stamp and booted) else stamp.seconds - booted.seconds
        booting = DRIVERS_LOAD if pattern.saved_log_only and log not in self._booted else BOOTING
        return uptime is not None and 0 <= uptime < booting

    def add_to(self, digest: Digest, last_lines: Iterable[Line]) -> None:
        """Adds all hits to the digest.

        The log's last lines are needed since they may be of a later boot than any hit.
        """
        last = {self._log_of(line.host, line): line for line in last_lines if line.uptime is not None}
        for log, line in last.items():
            self._follow_uptime(log, line)
        digest.hosts |= {host or "": boot for (host, label), boot in self._boots.items() if not label}
        for hit in self._kept.every():
            if own := self._unnamed.get(hit.line):  # logs that only a label tells apart all end in the same boot
                hit.boot += digest.hosts.get("", 0) - self._boots[own]
            digest.hits.append(hit)
        digest.gaps += self._kept.gaps()
