"""What must hold for each parser on any bytes. The fuzzer and the seeded tests both call these."""

from contextlib import suppress

from cskill.agent_skills.bounded_yaml import TooLarge
from cskill.agent_skills.front_matter import amendments, find_front_matter
from cskill.agent_skills.matching import fit
from cskill.agent_skills.pages import passages
from cskill.agent_skills.readings import read_as
from cskill.agent_skills.runners import launch_of
from cskill.agent_skills.scripts import signature_of
from cskill.agent_skills.shell_lines import shell_lines
from cskill.agent_skills.signature import Parameter, Signature
from cskill.base.text import LineIndex, Locator, decode, decode_as_saved
from cskill.codegen.reply import extract_code
from cskill.contract.coding_agents import CODING_AGENTS
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import SkillCode
from cskill.languages.javascript.facts.summarise import summarise
from cskill.languages.javascript.imports.packages import MapError, export_target, parse_json
from cskill.languages.javascript.syntax.places import as_node_reads
from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import Source
from cskill.settings.project import project_settings
from cskill.skills.allow_lists import allowed_names
from cskill.skills.descriptor import parse_descriptor
from cskill.skills.examples import read_examples
from cskill.skills.input_format.reader import read_input_format
from cskill.skills.kind import kinds
from cskill.skills.model import Skill
from cskill.skills.specs import parse_spec

FOLDER = "/nowhere/skills/demo"


def descriptor(data):
    text = decode(data)
    parsed = parse_descriptor(text)
    assert all(parsed.sections.values())
    for heading in parsed.headings:
        assert text[heading.line.offset : heading.line.end] == heading.line.text
    for name, offset in allowed_names(parsed, kinds()["oskill"].skill_lists):
        assert text.startswith(name, offset)


def input_format(data):
    text = f"## Input Format\n{decode(data)}"
    described = read_input_format(parse_descriptor(text))
    for field in described.fields:
        assert all(text.startswith(field.name, place) for place in field.places)
        assert all(text.startswith(value.text, value.offset) for value in field.values)
    for sample in described.samples:
        assert text[sample.offset :][: len(sample.text)].split() == sample.text.split()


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
    if summary := summarise(Scopes(Source(data)), f"{FOLDER}/src/index.mjs", 1000, is_authored=True):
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
    settings.exclude.verdict("a/b")
    assert settings.level("a", f"{FOLDER}/a") in (None, "off", "error", "warning", "info", "hint")
    read_examples(snapshot, Skill(FOLDER))


def front_matter(data):
    for text in (data, b"---\n" + data + b"\n---\n"):
        lines = LineIndex(decode(text))
        with suppress(TooLarge):
            for host in CODING_AGENTS:
                assert read_as(host, text, "demo")
            for amendment in amendments(lines, find_front_matter(lines), "demo"):
                assert amendment.span[:2] <= amendment.span[2:]


def commands(data):
    lines = LineIndex(decode(data))
    inner = Signature([Parameter(label="file")])
    signature = Signature(
        [Parameter({"--out": None, "-o": None}, choices=("a",))], {"a": inner}, takes_prefixes=True
    )
    for passage in passages(lines):
        if passage.form != "block":
            assert lines.text.startswith(passage.text, lines.offset(*passage.span[:2]))
        for line in shell_lines(passage):
            assert all(word.span[:2] <= word.span[2:] for word in line.words)
            if launch := launch_of(line.words):
                fit(signature, launch.arguments, is_whole=True)


def argument_parsers(data):
    heads = {
        "a.py": b"import argparse\np = argparse.ArgumentParser()\n%s\np.parse_args()",
        "b.py": b"import click\n@click.command()\n%s\ndef p(): pass\np()",
        "c.py": b"import typer\ndef p(%s): pass\ntyper.run(p)",
        "d.mjs": b"import { parseArgs } from 'node:util';\nparseArgs({ options: { %s } });",
    }
    snapshot = Snapshot()
    code = SkillCode(snapshot, Skill(FOLDER), project_settings(snapshot, FOLDER).limits, None, None)
    for name, head in heads.items():
        snapshot.set_buffer(path := f"{FOLDER}/{name}", head % data)
        for parameter in (signature_of(code, path) or Signature()).all_parameters():
            assert parameter.most is None or parameter.least <= parameter.most


# Each target, with the words that its inputs are made of.
TARGETS = {
    input_format: [
        *'\n\r`"{}[](),:|.😀',
        *("\r\n", "\n- ", "\n  - ", "\n```\n", "**", "`a`", "`b.c`", "`d[].e`", "a", " ", " or ", "- `a` "),
        *("(string, required)", "(object)", "JSON with ", "Examples:", '{"a": ', "| Name |\n", "`x` | `y`"),
    ],
    front_matter: [
        *"\n\r\t \"'#>|[]{}-",
        "---\n",
        "name: ",
        "description: ",
        "a",
        ": ",
        "&a ",
        "*a",
        "!!str ",
    ],
    commands: [
        *"\n `'\"[]<>|=\\#-",
        *("```\n", "```\npython a.py ", "> ", "- ", "a/b.md", "](", ")", "--o", " a", "$(", "<<E", "\r\n"),
    ],
    argument_parsers: [
        *("\np.add_argument('--a')", "\np.add_argument('b', nargs=[])", "\np = p.add_subparsers()", "\n"),
        *("\np.add_parser('c')", "\n@click.option('--a/--b')", "\n@click.argument('a', nargs=0)", "*", "()"),
        *("a: int = 1,", "b = typer.Option(..., '-b'),", "a: { type: 'string' },", "...a,", "[a]: {},", "a,"),
    ],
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
