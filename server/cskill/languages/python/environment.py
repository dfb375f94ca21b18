"""The Python environment that a skill runs in, told from its files. Its interpreter is never started."""

import os
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from packaging.utils import canonicalize_name

from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.files.snapshot import Snapshot
from cskill.settings.programs import find_program, is_shim, places_of
from cskill.settings.user import UserSettings
from cskill.skills.discovery import outermost_root, usual_start
from cskill.skills.model import Skill

OLDEST = (3, 11)
"""cskill's own part of a run needs this version."""

_DROPPED = """aifc audioop cgi cgitb chunk crypt imghdr lib2to3 mailcap nis nntplib pipes sndhdr sunau
    telnetlib uu xdrlib"""
_STANDARD_IN: dict[str, tuple[tuple[int, ...], tuple[int, ...]]] = {
    **dict.fromkeys(("asynchat", "asyncore", "distutils", "imp", "smtpd"), ((3,), (3, 12))),
    **dict.fromkeys(_DROPPED.split(), ((3,), (3, 13))),
    **dict.fromkeys(("annotationlib", "compression"), ((3, 14), (4,))),
    "profiling": ((3, 15), (4,)),
}
"""The standard modules that only some versions have: the first with each, and the first without."""
_MODULE_SUFFIXES = (".py", ".pyc", ".so", ".pyd")
_INTERPRETERS = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")
_OTHER_ENVIRONMENTS = ("venv", "env", ".env", "myenv", "virtualenv", ".virtualenv", ".conda")
"""They are asked for by name. To list a folder would make each result rest on all that it holds."""
_NAMES = ("python", "python3") if os.name == "nt" else ("python3", "python")
"""On Windows, `python3` mostly opens the Store."""
_BUILT_IN_HOOKS = ("_virtualenv.pth", "distutils-precedence.pth", "a1_coverage.pth")
"""These run code as Python starts, and are known to add no package."""
_UNLISTED = lazy_pattern(r"_.*|xx.*|test|sitecustomize|cskill|distutils")
"""Python does not list all that it has. A run has loaded a part of cskill, and setuptools has a hook."""
_MARKS_OF_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}
_MARKS_OF_A_TOOL = ("uv-receipt.toml", "pipx_metadata.json", ".install_state_v1", ".install_state_v2")
"""What uv, pipx and pre-commit leave in an environment that they make for one program."""


class Environment(NamedTuple):
    interpreter: str
    origin: str
    """Why this one, in words for the user."""
    prefix: str = ""
    version: tuple[int, ...] | None = None
    import_path: tuple[str, ...] | None = None
    """None where the files do not tell."""
    problem: str | None = None
    """Why no skill can run in it, and what to do."""
    is_guess: bool = False
    """Nothing ties it to the project, so the skill may well be run in another."""

    @property
    def may_be_newer(self) -> bool:
        """Than the Python that runs cskill, and parses the code."""
        return self.version > sys.version_info[:2] if self.version else not self.problem

    def provides(self, snapshot: Snapshot, name: str) -> bool | None:
        """Whether a top-level name can be imported; None if that cannot be told."""
        since, until = _STANDARD_IN.get(name, ((), ()))
        if (self.version and since <= self.version < until) if since else name in sys.stdlib_module_names:
            return True
        if self.import_path is None or (since and not self.version) or _UNLISTED.fullmatch(name):
            return None
        answers = [_folder_provides(snapshot, folder, name) for folder in self._folders]
        return True if True in answers else None if None in answers else False

    def installed(self, snapshot: Snapshot) -> set[str]:
        """The names of its distributions."""
        names = (name for folder in self.import_path or () for name in snapshot.names(folder))
        return {
            canonicalize_name(it.partition("-")[0])
            for it in names
            if it.endswith((".dist-info", ".egg-info"))
        }

    def runs_code_first(self, snapshot: Snapshot) -> bool:
        """Whether it runs more at its start than the finder of an editable install."""
        return any(
            _holds(snapshot, folder, "sitecustomize")
            or any(re.match(r"import\s(?!__editable__)", line) for line in _path_lines(snapshot, folder))
            for folder in self._folders
        )

    @property
    def _folders(self) -> list[str]:
        extra = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        return [*(self.import_path or ()), *map(os.path.abspath, extra)]


def is_standard_module(name: str) -> bool:
    """In any version of Python that is in use."""
    return name in sys.stdlib_module_names or name in _STANDARD_IN


def environment_for(snapshot: Snapshot, skill: Skill, user: UserSettings) -> Environment:
    """Its `problem` is a whole message."""
    found = _chosen(snapshot, skill, user)
    if found.problem is None:
        return found
    advice = (
        "Correct that setting, or remove it."
        if user.get("python")
        else "Give the project a `.venv` with Python {}.{} or later, or set {} to one.".format(
            *OLDEST, user.name_of("python")
        )
    )
    return found._replace(is_guess=True, problem=f"Python cannot be used: {found.problem}. {advice}")


def _chosen(snapshot: Snapshot, skill: Skill, user: UserSettings) -> Environment:
    """In the order that the manual gives."""
    if setting := user.get("python"):
        value, origin = os.path.expanduser(setting.value), setting.origin
        if os.path.dirname(value) and snapshot.is_dir(os.path.abspath(value)):
            return _read(snapshot, os.path.abspath(value), origin)
        if interpreter := find_program(value, user):
            return _of_program(snapshot, skill, interpreter, origin)
        return Environment(value, origin, problem=f"{origin} names {value}, which is not a program")
    if config := snapshot.find_upward(skill.folder, ".venv/pyvenv.cfg"):
        return _read(snapshot, os.path.dirname(config), "the nearest .venv")
    ambient, own = _ambient(snapshot, skill, user), _of_project(snapshot, skill)
    # A hook is started by whatever commits, with no regard to what is active where the skill is run.
    is_hook = bool(user.environment.get("PRE_COMMIT"))
    if own and snapshot.real(own.prefix) != snapshot.real(ambient.prefix or os.sep):
        is_active = (
            ambient.origin != "PATH" and not is_hook and "condabin" not in snapshot.names(ambient.prefix)
        )
        return (ambient if is_active else own)._replace(is_guess=True)
    return ambient._replace(is_guess=is_hook or not _is_deliberate(snapshot, ambient))


def _ambient(snapshot: Snapshot, skill: Skill, user: UserSettings) -> Environment:
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        prefix = os.path.normpath(user.environment.get(name, ""))
        if os.path.isabs(prefix) and not _is_only_for_a_tool(snapshot, prefix):
            return _read(snapshot, prefix, name)
    for path in (path for name in _NAMES for path in places_of(name, user)):
        # Asked through the snapshot, so that installing a Python makes this answer stale.
        is_program = snapshot.is_file(path) and os.access(path, os.X_OK)
        if is_program and not _is_only_for_a_tool(snapshot, _prefix_of(path)):
            return _of_program(snapshot, skill, path, "PATH")
    return Environment("", "PATH", problem="there is no `python3` or `python` on PATH")


def _of_project(snapshot: Snapshot, skill: Skill) -> Environment | None:
    """The nearest working environment in the project, under another name than `.venv`."""
    root = outermost_root(snapshot, skill)
    for folder in (it for it in paths.ancestors(skill.folder) if paths.is_within(it, root)):
        for prefix in (paths.join(folder, name) for name in _OTHER_ENVIRONMENTS):
            if any(snapshot.kind(paths.join(prefix, mark)) for mark in _MARKS_OF_AN_ENVIRONMENT):
                found = _read(snapshot, prefix, "the project's environment")
                if not found.problem:
                    return found
    return None


def _is_only_for_a_tool(snapshot: Snapshot, prefix: str) -> bool:
    """`uvx` keeps the environment in which it installed cskill in uv's cache."""
    is_cached = snapshot.is_file(os.path.normpath(paths.join(prefix, "../../CACHEDIR.TAG")))
    is_marked = any(snapshot.is_file(paths.join(prefix, name)) for name in _MARKS_OF_A_TOOL)
    return is_marked or (is_cached and snapshot.real(prefix) == snapshot.real(sys.prefix))


def _is_deliberate(snapshot: Snapshot, found: Environment) -> bool:
    """Not the system's Python or conda's base, which are there anyway, nor one for a task of tox or nox."""
    names = snapshot.names(found.prefix) if found.prefix else {}
    if "condabin" in names or ".tox-info.json" in names or {".tox", ".nox"} & set(found.prefix.split(os.sep)):
        return False
    return not _MARKS_OF_AN_ENVIRONMENT.isdisjoint(names) or found.prefix == snapshot.real(sys.prefix)


def _of_program(snapshot: Snapshot, skill: Skill, interpreter: str, origin: str) -> Environment:
    program = _behind_pyenv(snapshot, skill, interpreter) or interpreter
    # The interpreter of a virtual environment is a link, and its target belongs to another environment.
    if not snapshot.is_file(paths.join(_prefix_of(program), "pyvenv.cfg")):
        if is_shim(program, "python"):
            return Environment(interpreter, origin)  # Only starting it would show which Python it stands for.
        program = snapshot.real(program)
    return _read(snapshot, _prefix_of(program), origin, program)._replace(interpreter=interpreter)


def _behind_pyenv(snapshot: Snapshot, skill: Skill, shim: str) -> str | None:
    """What this shim would start, if it is pyenv's and the chosen version is named in full."""
    folder, name = os.path.split(shim)
    if os.path.basename(folder) != "shims":
        return None
    root = os.path.dirname(folder)
    pin = snapshot.find_upward(usual_start(snapshot, skill), ".python-version") or paths.join(root, "version")
    version = re.match(r"[\w.-]*", os.environ.get("PYENV_VERSION") or snapshot.text(pin) or "")
    program = paths.join(root, f"versions/{version and version[0]}/bin/{name}")
    return program if snapshot.is_file(program) else None


def _prefix_of(interpreter: str) -> str:
    folder = os.path.dirname(interpreter)
    return os.path.dirname(folder) if os.path.basename(folder) in ("bin", "Scripts") else folder


def _read(snapshot: Snapshot, prefix: str, origin: str, interpreter: str | None = None) -> Environment:
    text = snapshot.text(paths.join(prefix, "pyvenv.cfg")) or ""
    config = {
        key.strip(): value.strip() for key, _, value in (line.partition("=") for line in text.splitlines())
    }
    named = re.search(r"python(3\.\d+)", os.path.basename(interpreter or ""))
    # Without a configuration, the standard library's folder shows the version.
    installed = [
        match[1]
        for name in snapshot.names(paths.join(prefix, "lib"))
        if (match := re.fullmatch(r"python(3\.\d+)t?", name))
        and not snapshot.is_link(paths.join(prefix, f"lib/{name}"))
    ]
    # On Windows, the name of its library does.
    libraries = (re.fullmatch(r"python3(\d+)\.dll", name) for name in snapshot.names(prefix))
    installed += [f"3.{match[1]}" for match in libraries if match]
    stated = config.get("version") or config.get("version_info") or (named[1] if named else "")
    number = re.match(r"(\d+)\.(\d+)", stated or (installed[0] if len(installed) == 1 else ""))
    version = (int(number[1]), int(number[2])) if number else None
    places = (paths.join(prefix, name) for name in _INTERPRETERS)
    interpreter = interpreter or next(filter(snapshot.is_file, places), None)
    folders = list(_package_folders(snapshot, prefix, version))
    is_known = bool(folders)
    if config.get("include-system-site-packages", "").lower() == "true":
        base = list(
            _package_folders(
                snapshot, _prefix_of(os.path.join(config.get("home", prefix), "python")), version
            )
        )
        folders, is_known = folders + base, bool(base)
    if not config or config.get("include-system-site-packages", "").lower() == "true":
        folders += _user_folders(snapshot, version)
    problem = None
    if interpreter is None:
        problem = f"{prefix} has no interpreter that works on this machine"
    elif version and version < OLDEST:
        problem = "{} is Python {}.{}, and cskill needs {}.{} or later".format(prefix, *version, *OLDEST)
    return Environment(
        interpreter or "", origin, prefix, version, tuple(folders) if is_known else None, problem
    )


def _package_folders(snapshot: Snapshot, prefix: str, version: tuple[int, ...] | None) -> Iterator[str]:
    python = "python{}.{}".format(*version) if version else "python3"
    names = (
        *(
            f"{lib}/{python}{build}/site-packages"
            for lib in ("lib", "lib64", "local/lib")
            for build in ("", "t")
        ),
        *(f"lib/{python}/dist-packages", "lib/python3/dist-packages", f"local/lib/{python}/dist-packages"),
        "Lib/site-packages",
    )
    return filter(snapshot.is_dir, (paths.join(os.path.abspath(prefix), name) for name in names))


def _user_folders(snapshot: Snapshot, version: tuple[int, ...] | None) -> Iterator[str]:
    """Where `pip install --user` puts packages: on Linux, on Windows, and in a framework on macOS."""
    base, (major, minor) = os.environ.get("PYTHONUSERBASE"), version or (3, "")
    yield from _package_folders(snapshot, base or os.path.expanduser("~/.local"), version)
    if sys.platform == "win32":
        base = base or os.path.expandvars(r"%APPDATA%\Python")
        yield paths.join(base, f"Python{major}{minor}/site-packages")
    elif sys.platform == "darwin":
        base = base or os.path.expanduser(f"~/Library/Python/{major}.{minor}")
        yield paths.join(base, "lib/python/site-packages")


def _folder_provides(snapshot: Snapshot, folder: str, name: str) -> bool | None:
    lines = list(_path_lines(snapshot, folder))
    places = [folder, *(os.path.normpath(os.path.join(folder, line)) for line in lines)]
    if any(_holds(snapshot, place, name) for place in places):
        return True
    # Code can add any package, as the finder of an editable install does. An archive is not looked into.
    is_open = any(re.match(r"import\s", line) for line in lines) or any(map(snapshot.is_file, places))
    return None if is_open else False


def _path_lines(snapshot: Snapshot, folder: str) -> Iterator[str]:
    for file in snapshot.names(folder):
        if file.endswith(".pth") and file not in _BUILT_IN_HOOKS:
            yield from filter(
                None, map(str.strip, (snapshot.text(paths.join(folder, file)) or "").splitlines())
            )


def _holds(snapshot: Snapshot, folder: str, name: str) -> bool:
    names = snapshot.names(folder)
    return name in names or any(
        file.startswith(f"{name}.") and file.endswith(_MODULE_SUFFIXES) for file in names
    )
