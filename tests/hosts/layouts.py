"""Random places for skills. Each skill has a name of its own, and its path for a description."""

import json
import posixpath

from cskill.contract.coding_agents import AGENT_FOLDERS

_STEPS = ("a", "b", "c", "skills", "examples", ".hidden", "dist")
_IN_PLUGIN = (
    "",
    "skills",
    "skills/a",
    "skills/b",
    "skills/group/c",
    "skills/a/in",
    "skills/.d",
    "extra/e",
    "extra/group/f",
    "g",
)
_LISTED = ("./skills", "./skills/a", "./skills/group", "./extra", "./extra/", "./extra/e", "./g", "./gone")


def _text(name, folder):
    return f"---\nname: {name}\ndescription: In ./{folder}\n---\nBody.\n"


def _skills(folders, file_name=lambda: "SKILL.md"):
    numbered = enumerate(dict.fromkeys(folders))
    return {posixpath.join(folder, file_name()): _text(f"s{number}", folder) for number, folder in numbered}


def _below(choose, root, most):
    return posixpath.join(root, *choose.choices(_STEPS, k=choose.randint(0, most)))


def agent_folders(choose, count, searched):
    # Copilot reads `.copilot/skills` only in the home folder.
    roots = [it for it in (*sorted(AGENT_FOLDERS), *searched * 8) if it != ".copilot/skills"]
    folders = [f"{searched[0]}/synced", choose.choice(roots)]
    manifests = {}
    for number in range(count // 3):
        top = f"{choose.choice(roots)}/{choose.choice(('', '', '', '.'))}t{number}"
        folders += [_below(choose, top, choose.choice((0, 1, 2, 7))) for _ in range(2)]
        if choose.random() < 0.2:
            top = choose.choice((top, top, f"{top}/a"))
            folders += _in_plugin(choose, top)
            manifests[f"{top}/.claude-plugin/plugin.json"] = json.dumps(_fields(choose, f"p{number}"))
    files = _skills(folders, lambda: "skill.md" if choose.random() < 0.05 else "SKILL.md")
    for number, root in enumerate(choose.choices(roots, k=count // 20)):
        folder, kept = f"{root}/linked{number}", f"kept/k{number}"
        files[f"{kept}/SKILL.md"] = _text(f"linked{number}", folder)
        link = choose.choice(("", "/SKILL.md"))
        files[folder + link] = {"symlink": posixpath.relpath(kept + link, posixpath.dirname(folder + link))}
    return files | manifests


def _in_plugin(choose, top):
    return [f"{top}/{it}".strip("/") for it in choose.sample(_IN_PLUGIN, choose.randint(1, 6))]


def _fields(choose, name):
    listed = choose.choice((None, None, choose.choice(_LISTED), choose.sample(_LISTED, choose.randint(1, 3))))
    return {"name": name} | ({"skills": listed} if listed else {})


def marketplace(choose, form):
    """The files, and the names of the plugins."""
    has_entries_that_list = form.marketplace is not None
    folders, manifests, entries = [], {}, []
    for name in (f"p{number}" for number in range(20)):
        folders += _in_plugin(choose, f"plugins/{name}")
        entries.append({"name": name, "source": f"./plugins/{name}"})
        if has_entries_that_list and choose.random() < 0.5:
            entries[-1] |= _fields(choose, name)
            if choose.random() < 0.6:
                entries[-1] |= {"strict": False, "source": choose.choice((name, f"./plugins/{name}"))}
                continue
        manifests[f"plugins/{name}/{choose.choice(form.manifests)}"] = json.dumps(_fields(choose, name))
    market = {"name": "market", "owner": {"name": "team"}, "plugins": entries}
    if has_entries_that_list:
        folders += ["skills/a", "skills/b", "extra/e"]
        entries.append(
            {
                "name": "top",
                "source": "./",
                "skills": [choose.choice(("./skills/a", "./extra", "./", "./gone"))],
            }
        )
        market["metadata"] = {"pluginRoot": "./plugins"}
    manifests[".claude-plugin/marketplace.json"] = json.dumps(market)
    return _skills(folders) | manifests, [entry["name"] for entry in entries]


def collection(choose):
    roots = (
        "",
        "skills",
        "skills/.curated",
        ".claude/skills",
        ".gemini/skills",
        "packs",
        "packs/x/y",
        "plugins/p",
    )
    folders = [_below(choose, choose.choice(roots), 4) for _ in range(choose.randint(1, 10))]
    manifests = {}
    if choose.random() < 0.5:
        folders += _in_plugin(choose, "plugins/p")
        source, metadata = choose.choice(
            (("./plugins/p", {}), ("./p", {"pluginRoot": "./plugins"}), ("p", {}))
        )
        entry = _fields(choose, "p") | {"source": source}
        manifests[".claude-plugin/marketplace.json"] = json.dumps({"metadata": metadata, "plugins": [entry]})
    if choose.random() < 0.3:
        folders += _in_plugin(choose, "")
        manifests[".claude-plugin/plugin.json"] = json.dumps(_fields(choose, "top"))
    return _skills(folders) | manifests
