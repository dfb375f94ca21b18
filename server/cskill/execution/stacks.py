"""Turns a child's account of an error into a failure whose stack lies in the author's files."""

import os
import re
import sysconfig

from cskill import contract
from cskill.base import paths
from cskill.execution.loader import Target
from cskill.execution.outcome import Failure, Frame
from cskill.execution.processes.channel import Params
from cskill.files.snapshot import Snapshot
from cskill.languages.known import language_of

_MAX_FRAMES = 30
_MAX_MESSAGE = 20_000
_PACKAGE_FOLDERS = {"node_modules", "site-packages", "dist-packages"}
_CSKILL = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_STANDARD_LIBRARY = re.compile(r"/lib(?:64)?/python3\.\d+t?/")
"""Of the project's own Python."""
_SPECIFIER = r"""(?:\bfrom|\bimport)\s*\(?\s*(['"]([^'"\n]+)['"])"""


def failure_from(report: Params, snapshot: Snapshot, target: Target, library: str | None) -> Failure:
    """`report` has a phase, name, message and frames, and the nested `skill` or set-up `module` at fault."""
    message = report["message"][:_MAX_MESSAGE]
    own = snapshot.real(target.record["skillDir"])
    reported = [Frame(**frame) for frame in report["frames"]]
    frames = [
        _in_code_points(snapshot, frame)
        for frame in reported
        if snapshot.is_file(frame.path) and _is_the_authors(snapshot.real(frame.path), own, library)
    ]
    frames = [frame for frame, last in zip(frames, [None, *frames], strict=False) if frame != last]
    if failed_import := _failed_import(snapshot, message):
        frames.insert(0, failed_import)
    if report.get("skill"):
        message += f" (in the skill `{report['skill']}`)"
    if module := report.get("module"):
        message += f" (in the set-up module {os.path.basename(module)})"
    place = module or target.entry
    fallback = (Frame(place, 0, 0),) if snapshot.is_file(place) else ()
    return Failure(report["phase"], message, report["name"], tuple(frames[:_MAX_FRAMES]) or fallback)


def _is_the_authors(path: str, skill_folder: str, library: str | None) -> bool:
    if paths.is_within(path, skill_folder):
        return not _PACKAGE_FOLDERS.intersection(paths.relative(path, skill_folder).split("/"))
    if library and paths.is_within(path, library):
        return contract.SKILLS_FOLDER in paths.relative(path, library).split("/")
    foreign = (_CSKILL, os.path.realpath(sysconfig.get_path("stdlib")))
    return not (
        _STANDARD_LIBRARY.search(path)
        or _PACKAGE_FOLDERS.intersection(path.split(os.sep))
        or any(paths.is_within(path, f) for f in foreign)
    )


def _in_code_points(snapshot: Snapshot, frame: Frame) -> Frame:
    codec, width = language_of(frame.path).column_unit
    before = snapshot.lines(frame.path).line(frame.line).encode(codec)[: frame.column * width]
    return frame._replace(column=len(before.decode(codec, "ignore")))


def _failed_import(snapshot: Snapshot, message: str) -> Frame | None:
    """Node names the file whose import it cannot resolve, but not the line."""
    found = re.match(r"[^'\n]*'([^\n]+?)'[^\n]* imported from ([^\n]+)", message)
    if not found or not os.path.isabs(importer := found[2]) or not snapshot.is_file(importer):
        return None
    lines = snapshot.lines(importer)
    for match in re.finditer(_SPECIFIER, lines.text):
        specifier, wanted = match[2], found[1]
        if (
            os.path.normpath(os.path.join(os.path.dirname(importer), specifier)) == os.path.normpath(wanted)
            or (specifier + "/").startswith(wanted + "/")
            or (wanted.startswith("./") and specifier.endswith(wanted[1:]))
        ):
            return Frame(importer, *lines.position(match.start(1)))
    return Frame(importer, 0, 0)
