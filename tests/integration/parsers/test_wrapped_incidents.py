"""The sample incidents keep their verdicts, whatever a tool does to their lines."""

from tests.support import wrappers
from tests.support.exam import explained


def test_the_shared_incidents_keep_their_verdicts(samples, tmp_path):
    def verdict(diagnosis):
        return diagnosis["verdict"], diagnosis["cause"] and (diagnosis["cause"]["owner"], diagnosis["cause"]["drain"])

    changed, every = [], list(wrappers.ANY_TEXT.items())
    for number, case in enumerate(sorted((samples.parent / "incidents").glob("[cr][0-9]*"))):
        paths = [path for path in sorted(case.iterdir()) if path.name != "expect.json"]
        bare = verdict(explained(*paths))
        for wrapper, wrap in every[number % 4 :: 4]:
            (folder := tmp_path / f"{case.name} {wrapper}").mkdir()
            for path in paths:
                lines = path.read_bytes().decode(errors="replace").removesuffix("\n").split("\n")
                (folder / path.name).write_text("\n".join([*wrap(lines, path.name, ""), ""]))
            changed += [folder.name] * (verdict(explained(folder)) != bare)
    assert changed == []
