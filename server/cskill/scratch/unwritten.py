"""A blueprint of the project as it would be after a change that is not written yet."""

import os

from cskill.base import paths
from cskill.changes.model import ChangeSet, after_moves, reversed_moves
from cskill.scratch.blueprint import Blueprint, Item, Needs
from cskill.scratch.survey import survey

_Folders = dict[str, dict[str, Item]]


def survey_with(changes: ChangeSet, needs: Needs) -> Blueprint:
    """`needs` has the paths that there will be."""
    back = reversed_moves(changes.folder_moves)
    skills, others, modules = (
        tuple(after_moves(path, back) for path in it) for it in (needs.skills, needs.folders, needs.modules)
    )
    found = survey(needs._replace(skills=skills, folders=others, modules=modules))
    folders: _Folders = {}
    for folder, items in found.folders.items():
        folders.setdefault(after_moves(folder, changes.folder_moves), {})
        for name, item in items.items():
            path = paths.join(folder, name)
            if item.kind == "inner link":
                item = item._replace(target=after_moves(item.target, changes.folder_moves))
            elif item.kind == "file":
                item = item._replace(target=path)
            _put(folders, after_moves(path, changes.folder_moves), item)
    # What no copy holds is what no skill needs.
    held = [it for it in changes.files if os.path.dirname(it.source) in found.folders]
    for file in held:
        folder, name = os.path.split(after_moves(file.source, changes.folder_moves))
        folders[folder].pop(name, None)
    for file in held:
        if file.after is not None:
            data = None if file.after == file.before else file.after
            _put(folders, file.path, Item("file", file.source, len(file.after), data=data))
    for folder in sorted(changes.emptied, key=len, reverse=True):
        if folders.get(folder) == {}:
            del folders[folder], folders[os.path.dirname(folder)][os.path.basename(folder)]
    copied = [after_moves(path, changes.folder_moves) for path in found.copied]
    return found._replace(folders=folders, copied=copied)


def _put(folders: _Folders, path: str, item: Item) -> None:
    folder, name = os.path.split(path)
    if folder not in folders:
        _put(folders, folder, Item("folder"))
    folders.setdefault(folder, {})[name] = item
