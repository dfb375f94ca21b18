"""The tools that cskill is timed beside, and cskill's own command."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

CSKILL = shutil.which("cskill", path=os.path.dirname(sys.executable))
CHECK = [CSKILL, "check", "--format", "json"]

_FOLDER = Path(__file__).resolve().parents[1] / ".rigs/peers"
_NPM_PACKAGES = ["oxlint@1", "typescript@7", "eslint@9", "eslint-plugin-import@2"]
_AGNIX = "agnix>=0.59,<0.60"
_COMPILER_OPTIONS = {
    **dict.fromkeys(("allowJs", "checkJs", "noEmit", "skipLibCheck"), True),
    "module": "nodenext",
    "strict": False,
}
_ESLINT_CONFIG = """import plugin from %s;
export default [{ plugins: { import: plugin }, rules: { 'import/no-unresolved': 2, 'import/named': 2 },
    languageOptions: { ecmaVersion: 'latest' } }];
"""


def install() -> None:
    if not (_FOLDER / "node_modules").exists():
        npm = [shutil.which("npm"), "install", "--no-audit", "--no-fund", "--prefix", _FOLDER]
        subprocess.run([*npm, *_NPM_PACKAGES], stdout=sys.stderr, check=True)
    if not (_FOLDER / "agnix").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", _FOLDER / "agnix"]
        subprocess.run([*pip, _AGNIX], check=True)


def tsc(settings_folder: Path, sources: list[Path]) -> list[str]:
    """It gets the skills' folders, and follows their imports as cskill does."""
    settings_folder.mkdir()
    settings = {"compilerOptions": _COMPILER_OPTIONS, "include": list(map(str, sources))}
    (settings_folder / "tsconfig.json").write_text(json.dumps(settings))
    return [_from_npm("tsc"), "--project", str(settings_folder)]


def oxlint() -> list[str]:
    return [_from_npm("oxlint"), "--import-plugin", "-D", "import/named", "skills"]


def eslint(workspace: Path) -> list[str]:
    plugin = (_FOLDER / "node_modules/eslint-plugin-import/lib/index.js").as_uri()
    (workspace / "eslint.config.mjs").write_text(_ESLINT_CONFIG % json.dumps(plugin))
    return [_from_npm("eslint"), "skills"]


def agnix() -> list[str]:
    return [str(_FOLDER / "agnix/bin/agnix"), "--format", "json"]


def _from_npm(name: str) -> str:
    return str(_FOLDER / "node_modules/.bin" / name)
