"""Random edits, renames, deletions, installs and rewrites that keep a file's size and time."""

import os
import shutil

from tests.support.workspaces import DESCRIPTOR, ENTRY, skill_files, write_files

NAMES = ("a", "b", "c")
ENTRIES = [
    ENTRY,
    ENTRY.replace("action", "acti0n"),
    "import { x } from '../../../lib/x.mjs';\n" + ENTRY,
    "import { y } from 'pack';\n" + ENTRY,
    "export { action } from '../../b/src/index.mjs';\n",
    "export const action = ({ mainAgent }) => mainAgent.executeSkill('c', '');\n",
]
CONTENTS = {
    **{f"skills/{name}/src/index.{suffix}": ENTRIES for name in NAMES for suffix in ("mjs", "js")},
    **{f"skills/{name}/cskill.md": [DESCRIPTOR, "# c\n## Input Format\nx\n", "# b\n"] for name in NAMES},
    "skills/a/specs/index.mjs.md": ["A spec."],
    "skills/plan/oskill.md": ["# plan\n## Allowed Skills\n- a\n- c\n"],
    "lib/x.mjs": ["export const x = 1;", "export const z = 1;", "export const x = ;"],
    "node_modules/pack/index.js": ["exports.y = 1;", "exports.z = 1;"],
    "package.json": ['{"type": "module"}', '{"type": "commonjs", "dependencies": {"pack": "1"}}'],
    "cskill.toml": ["runtime = 'main'", "exclude = ['skills/b']", "[rules]\nmissing-action = 'off'"],
}
FOLDERS = [*(f"skills/{name}" for name in NAMES), "skills/a/src", "lib", "node_modules"]
START = {name: text for skill in NAMES for name, text in skill_files(skill).items()}


def disturb(root, choose):
    name = choose.choice(list(CONTENTS))
    path = root / name
    first, second = (root / folder for folder in choose.sample(FOLDERS, 2))
    match choose.choice(["write"] * 5 + ["rewrite", "rewrite", "remove", "remove folder", "rename", "link"]):
        case "write" if not any(folder.is_symlink() for folder in path.parents):
            write_files(root, {name: choose.choice(CONTENTS[name])})
        case "rewrite" if entries := sorted(root.glob("skills/*/src/index.mjs")):
            entry = choose.choice(entries)
            before, text = entry.stat(), entry.read_text()
            entry.write_text(
                text.replace(*(("action", "acti0n") if "action" in text else ("acti0n", "action")))
            )
            os.utime(entry, ns=(before.st_atime_ns, before.st_mtime_ns))
        case "remove" if path.is_file():
            path.unlink()
        case "remove folder" if first.is_dir():
            first.unlink() if first.is_symlink() else shutil.rmtree(first)
        case "rename" | "link" as how if first.is_dir() and second.parent == first.parent:
            if not os.path.lexists(second):
                first.rename(second) if how == "rename" else second.symlink_to(first)
