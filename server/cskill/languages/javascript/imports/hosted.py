"""Resolution inside a host, which supplies imports that Node would not find on this machine."""

import os

from cskill.base import paths
from cskill.contract import LIBRARY
from cskill.files.snapshot import Snapshot
from cskill.languages.javascript.imports.resolution import (
    Resolution,
    is_relative,
    package_name,
    resolve,
    resolve_in_package,
)
from cskill.skills.host import PLOINKY_CODE, PLOINKY_PACKAGES, Host, Ploinky

_FOUND = ("file", "builtin", "unknown")
_SUPPLIED = "Ploinky supplies it only to a running agent"


def resolve_in_host(
    snapshot: Snapshot, host: Host, folder: str, specifier: str, *, require: bool
) -> Resolution:
    ploinky = host.ploinky
    if ploinky and ploinky.library and package_name(specifier) == LIBRARY:
        return resolve_in_package(snapshot, ploinky.library, specifier, require=require)
    found = resolve(snapshot, folder, specifier, require=require)
    if found.kind in _FOUND:
        return found
    if host.supplies(specifier.removeprefix("file://")):
        return Resolution("unknown")
    if ploinky is None:
        return found
    written = specifier.removeprefix("file://")
    if written.startswith(f"{PLOINKY_CODE}/"):
        found = resolve(snapshot, ploinky.agent, "." + written.removeprefix(PLOINKY_CODE), require=require)
    if found.kind == "no-file" and ploinky.mounts_path(found.target):
        return Resolution("uninstalled", specifier, _SUPPLIED)
    if found.kind in _FOUND:
        return found
    if not is_relative(written):
        return _in_dependencies(snapshot, ploinky, specifier, require) or found
    packages = paths.join(ploinky.agent, "node_modules") + os.sep
    if found.kind == "no-file" and found.target.startswith(packages):
        inside = paths.relative(found.target, packages[:-1])
        if not snapshot.names(paths.join(packages, package_name(inside))):
            return _in_dependencies(snapshot, ploinky, f"./node_modules/{inside}", require) or found
    return found


def _in_dependencies(
    snapshot: Snapshot, ploinky: Ploinky, specifier: str, require: bool
) -> Resolution | None:
    name = package_name(specifier.removeprefix("./node_modules/"))
    for folder in ploinky.dependency_folders:
        if snapshot.is_dir(paths.join(folder, f"node_modules/{name}")):
            return resolve(snapshot, folder, specifier, require=require)
    is_installed = any(
        snapshot.names(paths.join(folder, f"node_modules/{name}"))
        for folder in paths.ancestors(ploinky.agent)
    )
    return (
        Resolution("uninstalled", name, _SUPPLIED) if name in PLOINKY_PACKAGES and not is_installed else None
    )
