"""The Python environment that a skill runs in, told from its files. Its interpreter is never started."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import NamedTuple

from cskill.base import paths
from cskill.files import disk
from cskill.files.snapshot import Snapshot
from cskill.languages.python.modules import read_module
from cskill.settings.programs import find_program
from cskill.settings.user import UserSettings
from cskill.skills.model import Skill

OLDEST = (3, 11)
"""cskill's own part of a run needs this version."""

_OWN_VERSION = sys.version_info[:2]
_NEW_STANDARD_MODULES = {"annotationlib": (3, 14), "compression": (3, 14), "profiling": (3, 15)}
_DROPPED_STANDARD_MODULES = """aifc asynchat asyncore audioop cgi cgitb chunk crypt distutils imghdr imp
    lib2to3 mailcap nis nntplib pipes smtpd sndhdr sunau telnetlib uu xdrlib""".split()  # noqa: SIM905
"""Python 3.12 and 3.13 removed these."""
_MODULE_SUFFIXES = (".py", ".pyc", ".so", ".pyd")
_INTERPRETERS = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")
_BUILT_IN_HOOKS = ("_virtualenv.pth", "distutils-precedence.pth", "a1_coverage.pth")
"""These run code as Python starts, and are known to add no package."""


class Environment(NamedTuple):
    interpreter: str
    origin: str
    """Why this one, in words for the user."""
    prefix: str | None = None
    """None for the environment that cskill itself runs in."""
    version: tuple[int, ...] | None = _OWN_VERSION
    import_path: tuple[str, ...] | None = ()
    """None where the files do not tell."""
    problem: str | None = None
    """Why skills run on cskill's own interpreter all the same."""

    @property
    def description(self) -> str:
        return f"the Python environment {self.prefix or 'that cskill runs in'}"

    @property
    def may_be_newer(self) -> bool:
        return self.version is None or self.version > _OWN_VERSION

    @property
    def has_cskills_packages(self) -> bool:
        """They come last on the import path, where compiled ones can load: on the same version of Python."""
        return self.version == _OWN_VERSION or self.problem is not None

    def provides(self, snapshot: Snapshot, name: str) -> bool | None:
        """Whether a top-level name can be imported; None if that cannot be told."""
        if name in sys.stdlib_module_names or (self.version or ()) >= _NEW_STANDARD_MODULES.get(name, (99,)):
            return True
        if self.has_cskills_packages and _cskill_has(snapshot, name):
            return True
        if self.import_path is None:
            return None
        extra = [os.path.abspath(at) for at in os.environ.get("PYTHONPATH", "").split(os.pathsep) if at]
        answers = [_folder_provides(snapshot, folder, name) for folder in (*self.import_path, *extra)]
        return True if True in answers else None if None in answers else False


def is_standard_module(name: str) -> bool:
    """In any version of Python that is in use."""
    return name in sys.stdlib_module_names or name in (*_NEW_STANDARD_MODULES, *_DROPPED_STANDARD_MODULES)


def environment_for(snapshot: Snapshot, skill: Skill, user: UserSettings) -> Environment:
    """The `python` setting, else the nearest `.venv`, else the active environment, else cskill's own."""
    if setting := user.get("python"):
        return _named(snapshot, os.path.expanduser(setting.value), setting.origin, user)
    own = Environment(sys.executable, "the one that cskill runs in")
    nearby = (paths.join(folder, ".venv") for folder in paths.ancestors(skill.folder))
    candidates = [
        *(
            (prefix, "the nearest .venv")
            for prefix in nearby
            if snapshot.is_file(paths.join(prefix, "pyvenv.cfg"))
        ),
        *((user.environment.get(name, ""), name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX")),
    ]
    prefix, origin = next(((at, why) for at, why in candidates if os.path.isabs(at)), (sys.prefix, ""))
    if snapshot.real(os.path.normpath(prefix)) == snapshot.real(sys.prefix):
        return own
    found = _read(snapshot, os.path.normpath(prefix), origin)
    if not found.has_cskills_packages and (needed := _only_cskill_has(snapshot, skill, found)):
        return own._replace(origin=f"only the one that cskill runs in has `{needed}`")
    return found


def _named(snapshot: Snapshot, value: str, origin: str, user: UserSettings) -> Environment:
    """The setting names an interpreter or an environment's folder."""
    if os.path.dirname(value) and snapshot.is_dir(os.path.abspath(value)):
        return _read(snapshot, os.path.abspath(value), origin)
    interpreter = find_program(value, user)
    if interpreter is None:
        return Environment(
            value, origin, value, None, None, f"{origin} names {value}, which is not a program"
        )
    # The interpreter of a virtual environment is a link, and its target belongs to another environment.
    is_virtual = snapshot.is_file(paths.join(_prefix_of(interpreter), "pyvenv.cfg"))
    program = interpreter if is_virtual else snapshot.real(interpreter)
    return _read(snapshot, _prefix_of(program), origin, program)._replace(interpreter=interpreter)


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
        folders += _package_folders(snapshot, os.path.expanduser("~/.local"), version)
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


def _folder_provides(snapshot: Snapshot, folder: str, name: str) -> bool | None:
    if _holds(snapshot, folder, name):
        return True
    answer: bool | None = False
    for file in snapshot.names(folder):
        if not file.endswith(".pth") or file in _BUILT_IN_HOOKS:
            continue
        for line in (snapshot.text(paths.join(folder, file)) or "").splitlines():
            if line.startswith(("import ", "import\t")):
                answer = None  # It can add any package, as the finder of an editable install does.
            elif line.strip() and _holds(
                snapshot, os.path.normpath(os.path.join(folder, line.strip())), name
            ):
                return True
    return answer


def _holds(snapshot: Snapshot, folder: str, name: str) -> bool:
    names = snapshot.names(folder)
    return name in names or any(
        file.startswith(f"{name}.") and file.endswith(_MODULE_SUFFIXES) for file in names
    )


def _cskill_has(snapshot: Snapshot, name: str) -> bool:
    for folder in filter(os.path.isabs, sys.path):
        snapshot.names(folder)  # Observed, so that installing the package makes this answer stale.
    try:
        return find_spec(name) is not None  # Finding a top-level name imports nothing.
    except (ImportError, ValueError):
        return True


def _only_cskill_has(snapshot: Snapshot, skill: Skill, environment: Environment) -> str | None:
    """A module that keeps the skill on cskill's Python, unless it also needs one that only the other has."""
    wanted = sorted(_imported_names(snapshot, skill.path("src")))
    ours = [name for name in wanted if _cskill_has(snapshot, name)]
    if any(environment.provides(snapshot, name) for name in wanted if name not in (*ours, "src")):
        return None
    has_dropped = (environment.version or ()) >= (3, 12)
    for name in ours:
        theirs = environment.import_path or ()
        if (
            has_dropped
            and name in _DROPPED_STANDARD_MODULES
            and not any(_holds(snapshot, at, name) for at in theirs)
        ):
            return name
        if environment.provides(snapshot, name) is False:
            return name
    return None


def _imported_names(snapshot: Snapshot, folder: str) -> set[str]:
    names: set[str] = set()
    for name, kind in snapshot.names(folder).items():
        path = paths.join(folder, name)
        if kind == disk.DIRECTORY and name.isidentifier():
            names |= _imported_names(snapshot, path)
        tree = read_module(snapshot, path, disk.MAX_READ).tree if name.endswith(".py") else None
        for node in ast.walk(tree) if tree else ():
            if isinstance(node, ast.Import):
                names.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add((node.module or "").partition(".")[0])
    return names
