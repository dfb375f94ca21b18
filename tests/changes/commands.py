"""A project in which every command that writes has something to do."""

from tests.codegen.projects import EXAMPLES, GOOD, SPEC, fenced
from tests.support.workspaces import ENTRY, read_tree, skill_files

OLD_ENTRY = "export const action = ({ prompt }) => prompt;\n"
FILES = {
    "package.json": "{}",
    ".gitignore": ".AchillesSkills/**/secrets.json\n",
    **skill_files(
        "old",
        None,
        {"index.mjs": OLD_ENTRY, "secrets.json": "1", "keys/id": "2", "examples.toml": EXAMPLES},
        ".AchillesSkills/old",
    ),
    **skill_files("plain", ENTRY.removeprefix("export "), folder="apps/skills/plain"),
    **skill_files("shout", None, {"specs/index.mjs.md": SPEC}, "apps/skills/shout"),
    **skill_files("lower", GOOD, {"examples.toml": EXAMPLES.replace("HI", "hi")}, "apps/skills/lower"),
    **skill_files("mine", GOOD, {"specs/index.mjs.md": SPEC}, "apps/skills/mine"),
}
WRITING = {
    "check --fix": ["check", "--fix", "--unsafe-fixes"],
    "migrate": ["migrate", "--to", "main"],
    "generate": ["generate", "shout", "--no-examples"],
    "generate --accept": ["generate", "mine", "--accept"],
    "spec": ["spec", "lower", "--no-verify"],
    "test --update": ["test", "lower", "--update"],
    "run --save": ["run", "lower", "--example", "shouts", "--save", "saved"],
    "draft": ["draft", "mine"],
    "new": ["new", "fresh"],
    "guide": ["guide", "--install"],
}


def reply(request):
    return fenced(GOOD) if "The specification of " in request.prompt else SPEC


def whole_state(root):
    """Every file's bytes, and the mode of each file and folder."""
    return read_tree(root), {it.relative_to(root).as_posix(): it.stat().st_mode for it in root.rglob("*")}
