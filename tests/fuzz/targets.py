"""What must hold for each parser on any bytes. The fuzzer and the seeded tests both call these."""

from cskill.generation.reply import extract_code
from cskill.javascript.packages import MapError, export_target, parse_json
from cskill.javascript.places import Locator, as_node_reads
from cskill.javascript.summarise import summarise
from cskill.settings.project import project_settings
from cskill.skill.allow_lists import allowed_names
from cskill.skill.descriptor import parse_descriptor
from cskill.skill.examples import read_examples
from cskill.skill.model import Skill
from cskill.skill.specs import parse_spec
from cskill.text import decode, decode_as_saved
from cskill.workspace.snapshot import Snapshot

FOLDER = "/nowhere/skills/demo"


def descriptor(data):
    text = decode(data)
    parsed = parse_descriptor(text)
    assert all(parsed.sections.values())
    for heading in parsed.headings:
        assert text[heading.line.offset : heading.line.end] == heading.line.text
    for name, offset in allowed_names(parsed):
        assert text.startswith(name, offset)


def spec(data):
    text = decode_as_saved(data)
    parsed = parse_spec(text)
    for dependency in parsed.dependencies:
        assert text.startswith(dependency.path, dependency.path_offset)
        assert text.startswith(dependency.function, dependency.function_offset)
    assert all(text.startswith(name, function.offset) for name, function in parsed.functions.items())


def reply(data):
    for target in ("src/index.mjs", "src/index.py", "src/data.json"):
        code = extract_code(decode(data), target)
        assert not isinstance(code, str) or code.strip()


def module(data):
    data = as_node_reads(data)
    locator = Locator(data)
    if summary := summarise(data, f"{FOLDER}/src/index.mjs", 1000):
        for export in summary.exports.values():
            assert export.request is None or export.request < len(summary.requests)
        for request in summary.requests:
            span = locator.span(request.place)
            assert span[:2] <= span[2:]


def exports(data):
    try:
        table = parse_json(decode(data))
    except (ValueError, RecursionError):
        return
    for subpath in (".", "./a", "./a/b.js"):
        try:
            target = export_target(table, subpath, ("node", "import"))
        except (MapError, RecursionError):
            continue
        assert target is None or target.startswith("./")


def toml(data):
    snapshot = Snapshot()
    for name in ("cskill.toml", "examples.toml"):
        snapshot.set_buffer(f"{FOLDER}/{name}", data)
    settings = project_settings(snapshot, FOLDER)
    settings.exclude.folder_verdict("a/b")
    assert settings.level("a", f"{FOLDER}/a") in (None, "off", "error", "warning", "info", "hint")
    read_examples(snapshot, Skill(FOLDER))


# Each target, with the words that its inputs are made of.
TARGETS = {
    descriptor: [
        "#",
        "##",
        " ",
        "\n",
        "\r",
        "```",
        "Input Format",
        "Allowed Skills",
        "- ",
        "a",
        "`",
        "\ufeff",
    ],
    spec: [
        "## Dependencies\n",
        "## Main Functions\n",
        "- ",
        " - ",
        " : ",
        "a.mjs",
        "f",
        "\n",
        "\r\n",
        " ",
        "é",
    ],
    reply: [
        "```",
        "js",
        "python",
        "\n",
        "export const action = 1;",
        "def action(a):",
        "<think>",
        "</think>",
        "Hi.",
    ],
    module: [
        *(
            "import ",
            "export ",
            "default ",
            "* ",
            "as ",
            "from ",
            "'./a'",
            "{",
            "}",
            "(",
            ")",
            "[",
            "]",
            ",",
            ";",
        ),
        *(
            "export function action(a) {",
            "export const action = ",
            "a",
            ".",
            "?.",
            "=>",
            "=",
            "...",
            "`${",
            "\n",
        ),
        *(
            "promptText",
            "llmAgent",
            "executePrompt(",
            "executeSkill(",
            "skillName:",
            "require(",
            "exports",
            "😀",
        ),
        *("readFileSync(", "path.join(", "new URL(", "return ", "if (", "try {", "switch (", "for (", "var "),
    ],
    exports: ['{".":', '{"./*":', '{"node":', '"./a"', '"./*"', "[", "]", "}", ",", "null", "1"],
    toml: [
        *("[[example]]\n", "[rules]\n", "[limits]\n", "[per-path-rules]\n", "exclude", "name", "prompt", "a"),
        *("result", " = ", '"', "[", "]", "{", "}", "\n", "*", "\\", "!", "1", '"off"', "timeout", "replies"),
    ],
}
