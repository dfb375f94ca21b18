"""Names, promises and what an action does with `args`, in both languages and across modules."""

import pytest

from tests.support.checking import assert_marked, diagnose
from tests.support.command import cskill
from tests.support.workspaces import skill_files, write_files

ACTION = "\nexport const action = () => 1;\n"
STORE = "export async function find(text) { return [text]; }\nexport const formatMoney = String;\n"
NO_HINT = {"cskill.toml": '[rules]\npython-entry = "off"'}


def in_action(body, head=""):
    return f"{head}\nexport async function action(args) {{\n{body}\nreturn 1;\n}}\n"


def python_skill(entry, **modules):
    files = {"src/index.py": entry, **{f"src/{name}.py": text for name, text in modules.items()}}
    return skill_files(entry=None, files=files) | NO_HINT


@pytest.mark.parametrize(
    "entry",
    [
        in_action("«undefined-name|format»(args);"),
        in_action("{ const inner = 1; } console.log(«undefined-name|inner», { «undefined-name|inner» });"),
        in_action("try { «undefined-name|gone»(); } catch {}"),
        in_action("if (typeof Gone === 'function') Gone(); document.title; globalThis.own && own();"),
        in_action("supplied();", "/* global supplied */"),
        in_action(
            "{ var lifted = 1; } lifted; fetch; structuredClone; toString; label: for (;;) break label;"
        ),
        in_action("«misused-name|late».length; const late = []; const f = () => later; let later = f;"),
        in_action("const { a, b = a } = args; const same = «misused-name|same» + b;"),
        in_action(
            "for (const item of []) «misused-name|item»++; «misused-name|find» = 1;",
            "import { find } from './store.mjs';",
        ),
        in_action(
            "store.«missing-export|search»(); store.maybe?.(); const { «missing-export|no» } = store;",
            "import * as store from './store.mjs';",
        ),
        in_action(
            "await import(«unresolved-import|'./gone.mjs'»); await import('./optional.mjs').catch(() => {});"
        ),
        "await Promise.all([import(«unresolved-import|'./gone.mjs'»)]);" + ACTION,
        "const first = read();\nconst LIMIT = 1;\nfunction read() { return «throws-on-load|LIMIT»; }"
        + ACTION,
        "export { later as default };\nconst later = 1;" + ACTION,
        in_action(
            "const hits = «unawaited-call|store.find('a')»; hits.length;",
            "import * as store from './store.mjs';",
        ),
        in_action("if («unawaited-call|own()») `${«unawaited-call|own()»}`;", "const own = async () => 1;"),
        in_action("const { result } = «unawaited-call|args.mainAgent.executeSkill('demo', '')»;"),
        in_action("JSON.parse(«unawaited-call|args.llmAgent.executePrompt('a')»);"),
        in_action(
            "let job = own(); if (job) await job; job = null; void own(); [own()]; own().then(String);",
            "async function own() {}",
        ),
    ],
)
def test_names_in_javascript(tmp_path, entry):
    assert_marked(tmp_path, skill_files(entry=entry, files={"src/store.mjs": STORE}), "main")


def test_commonjs_may_make_a_global_by_assigning_it(tmp_path):
    files = {"src/old.cjs": "counter = 1; { function lifted() {} } lifted(); «undefined-name|gone»;"}
    assert_marked(tmp_path, skill_files(entry="import './old.cjs';\ncounter;" + ACTION, files=files))


def test_a_cycle_through_the_entry_is_an_error_only_where_it_certainly_throws(tmp_path):
    helper = {"src/b.mjs": "import { first } from './index.mjs';\nexport const b = first;"}
    write_files(
        tmp_path, skill_files(entry="import './b.mjs';\nexport const first = 1;" + ACTION, files=helper)
    )
    found = {
        runtime: [it.severity for it in diagnose(tmp_path, runtime)]
        for runtime in ("recursive", "main", "any")
    }
    assert found == {"recursive": ["error"], "main": [], "any": ["warning"]}


@pytest.mark.parametrize(
    ("entry", "helper", "severities"),
    [
        ("ROOT = «undefined-name|Path»('.')\ndef action(args): return 1", "", {"error"}),
        ("def action(args): return «undefined-name|gone»", "", {"warning"}),
        ("try:\n    unicode\nexcept NameError:\n    pass\ndef action(args): return 1", "", set()),
        ("A = «throws-on-load|B»\nB = 1\ndef action(args): return 1", "", {"error"}),
        ("«throws-on-load|raise» NotImplementedError\ndef action(args): return 1", "", {"error"}),
        (
            "from . import helper\ndef action(args): return helper.«missing-export|fnd»()",
            "find = 1",
            {"warning"},
        ),
        (
            "from .helper import b\nA = 1\ndef action(args): return 1",
            "from .index import «throws-on-load|A»\nb = 1",
            {"error"},
        ),
        ("A = 1\nfrom .helper import b\ndef action(args): return 1", "from .index import A\nb = 1", set()),
        (
            "from .helper import f\nasync def action(args): return «unawaited-call|f()»[0]",
            "async def f(): pass",
            {"warning"},
        ),
        (
            "async def action(args): return «unawaited-call|args['llmAgent'].complete(prompt='a')».strip()",
            "",
            {"warning"},
        ),
        ("def action(args): return args['llmAgent'].complete(prompt='a').strip()", "", set()),
    ],
)
def test_names_in_python(tmp_path, entry, helper, severities):
    assert {it.severity for it in assert_marked(tmp_path, python_skill(entry, helper=helper))} == severities


MODE = "«unavailable-option|mode»"
ROUTES = {
    "a helper": (
        (
            "import { ask } from './h.mjs';",
            "ask(1, args.llmAgent);",
            f"export const ask = (n, it) => it.complete({{ {MODE}: 1 }});",
        ),
        ("from .h import ask", "ask(1, it=args['llmAgent'])", f"def ask(n, it): it.complete({MODE}=1)"),
    ),
    "an object": (
        (
            "import * as h from './h.mjs';",
            "h.ask({ it: args.llmAgent });",
            f"export const ask = ({{ it }}) => it.complete({{ {MODE}: 1 }});",
        ),
        ("from . import h", "h.ask({'it': args['llmAgent']})", f"def ask(all): all['it'].complete({MODE}=1)"),
    ),
    "a result": (
        (
            "import { pick } from './h.mjs';",
            f"pick(args).complete({{ {MODE}: 1 }});",
            "export const pick = (all) => all.llmAgent;",
        ),
        ("from .h import pick", f"pick(args).complete({MODE}=1)", "def pick(all): return all['llmAgent']"),
    ),
    "an instance": (
        (
            "import Asker from './h.mjs';",
            "new Asker(args.llmAgent);",
            f"export default class A "
            f"{{ constructor(it) {{ this.it = it; }} ask() {{ this.it.complete({{ {MODE}: 1 }}); }} }}",
        ),
        (
            "from .h import A",
            "A(args['llmAgent'])",
            f"class A:\n  def __init__(self, it): self.it = it\n  def ask(self): self.it.complete({MODE}=1)",
        ),
    ),
    "a record": (
        (
            "",
            "for (const it of args.mainAgent.getSkills()) it.descriptor.«unavailable-field|title».trim();",
            "",
        ),
        ("", "[it['descriptor']['«unavailable-field|title»'] for it in args['mainAgent'].getSkills()]", ""),
    ),
    "recursion": (
        (
            "import { go } from './h.mjs';",
            "go(args);",
            "import { go as again } from './h.mjs';\nexport const go = (it) => again({ it });",
        ),
        ("from .h import go", "go(args)", "def go(it): return go({'it': it})"),
    ),
}


@pytest.mark.parametrize("route", ROUTES)
def test_both_languages_follow_a_value(tmp_path, route):
    (head, body, helper), (python_head, python_body, python_helper) = ROUTES[route]
    assert_marked(
        tmp_path / "a", skill_files(entry=in_action(body, head), files={"src/h.mjs": helper}), "main"
    )
    entry = f"{python_head}\ndef action(args):\n    {python_body}\n    return 1\n"
    assert_marked(tmp_path / "b", python_skill(entry, h=python_helper), "main")


@pytest.mark.parametrize(
    ("offer", "body", "is_reported"),
    [
        ("A city, or JSON.", "console.log(clean(args.promptText).split(':')[0] + '!');", True),
        ("A city, or JSON.", "JSON.parse(clean(args.promptText.trim()));", False),
        ("A city, or JSON.", "await args.llmAgent.executePrompt(`Read ${args.promptText}`);", False),
        ("A city, or JSON.", "globalThis.parse(args.promptText);", False),
        ("Plain text, not JSON.", "args.promptText.trim();", False),
        ("The path of a JSON file.", "args.promptText.trim();", False),
    ],
)
def test_json_that_is_offered_must_be_parsable(tmp_path, offer, body, is_reported):
    files = {
        "cskill.md": f"# demo\n## Input Format\n{offer}\n",
        "src/h.mjs": "export const clean = (it) => it.trim();",
    }
    write_files(tmp_path, skill_files(entry=in_action(body, "import { clean } from './h.mjs';"), files=files))
    assert [it.rule for it in diagnose(tmp_path)] == ["unparsed-json"] * is_reported


def test_a_field_that_is_parsed_too_is_no_mistake(tmp_path):
    body = "let { city } = args;\nif (!city) city = JSON.parse(args.promptText).city;"
    assert_marked(
        tmp_path, skill_files(entry=in_action(body), files={"cskill.md": "# demo\n## Input Format\n`city`"})
    )


@pytest.mark.parametrize(
    ("written", "meant"),
    [("getSkils", "getSkills"), ("getSkill", None), ("removeSkills", None), ("executeCode", None)],
)
def test_only_a_slip_gets_a_suggestion(tmp_path, written, meant):
    [found] = diagnose(
        write_files(tmp_path, skill_files(entry=in_action(f"args.mainAgent.{written}();"))), "main"
    )
    assert found.message.endswith(f"Did you mean `{meant}`?" if meant else "runtime.")


FIXES = [
    (
        "index.mjs",
        "const dir = path.join('a');" + ACTION,
        "import path from 'node:path';\nconst dir = path.join('a');" + ACTION,
    ),
    (
        "index.mjs",
        in_action("formatMoney(find('a').length);", "import { find } from './store.mjs';"),
        in_action(
            "formatMoney((await find('a')).length);", "import { find, formatMoney } from './store.mjs';"
        ),
    ),
    (
        "index.mjs",
        in_action("const total = 1; ({ totl });"),
        in_action("const total = 1; ({ totl: total });"),
    ),
    (
        "index.mjs",
        in_action("formatMony({ formatMony });", "import { formatMony } from './store.mjs';"),
        in_action("formatMoney({ formatMony: formatMoney });", "import { formatMoney } from './store.mjs';"),
    ),
    (
        "index.py",
        '"""Text."""\nfrom .h import fnd\nasync def action(args): return json.dumps(fnd())',
        '"""Text."""\nimport json\nfrom .h import find\n'
        "async def action(args): return json.dumps(await find())",
    ),
]


@pytest.mark.parametrize(("file", "before", "after"), FIXES)
def test_fixes(tmp_path, file, before, after):
    files = {f"src/{file}": before, "src/store.mjs": STORE, "src/h.py": "async def find(): pass"}
    write_files(tmp_path, skill_files(entry=None, files=files))
    assert cskill("check", "--fix", "--unsafe-fixes", "--strict", cwd=tmp_path).code == 0
    assert (tmp_path / "skills/demo/src" / file).read_text() == after
