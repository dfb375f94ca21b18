"""The whole last report, for when nothing at all has changed. Telling that takes one `stat` a path."""

import os

from cskill.check.cache_file import CacheFile
from cskill.check.report import Report, diagnostic_from, plain
from cskill.files import disk
from cskill.files.snapshot import LISTING, TYPE
from cskill.skills.model import Skill


def load_report(file: CacheFile) -> Report | None:
    stored = file.read()
    if stored is None:
        return None
    stamps, types, (skills, diagnostics, notes) = stored
    if any(disk.stamp(path) != stamp for path, stamp in stamps.items()):
        return None
    if any(disk.type_at(path) != found for path, found in types.items()):
        return None
    return Report([Skill(*skill) for skill in skills], list(map(diagnostic_from, diagnostics)), list(notes))


def save_report(file: CacheFile, report: Report, facts: dict[str, object], began_ns: int) -> None:
    """`facts` has every observation behind the report; only the values of types are needed."""
    stamps, types = {}, {}
    for observation, fact in facts.items():
        path = observation[1:]
        if observation[0] != TYPE:
            stamps[path] = stamp = disk.stamp(path)
            if stamp is not None and not disk.is_settled(stamp, began_ns):
                return  # It may have changed since it was read.
        # A listed folder's stamp vouches for its types. Others, such as /tmp, change for other reasons.
        elif LISTING + os.path.dirname(path) not in facts:
            types[path] = fact
    file.write((stamps, types, plain(report)))
