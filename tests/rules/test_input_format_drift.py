"""`«text»` marks where the rule is expected. Nothing else may be reported."""

import pytest

from tests.support.checking import assert_marked, diagnose
from tests.support.command import cskill
from tests.support.workspaces import write_files

ID = "A JSON object:\n- `id` (string, required)\n"
ID_AND_LIMIT = f"{ID}- `limit` (number, optional)\n"
UNREAD_LIMIT = f"{ID}- `«limit»` (number, optional)\n"
ORDER = "A JSON object:\n- `order` (string, required; `up` | `down` | `none`)\n"
LACKING_NONE = ORDER.replace("none", "«none»")


def skill(described, entry, code, **others):
    files = {"cskill.md": f"# demo\n\n## Input Format\n{described}", f"src/{entry}": code}
    files |= {f"src/{name}.{entry.partition('.')[2]}": text for name, text in others.items()}
    return {f"skills/demo/{name}": text.replace("«", "«input-format-drift|") for name, text in files.items()}


def javascript(described, body, top="", parse="const p = JSON.parse(promptText);", **others):
    head = "export async function action({ promptText, llmAgent }) {"
    code = f"const {{ store }} = globalThis;\n{top}\n{head}\n{parse}\n{body}\n}}\n"
    return skill(described, "index.mjs", code, **others)


def python(described, body, top="", parse='p = json.loads(args["promptText"])', **others):
    lines = "".join(f"    {line}\n" for line in f"{parse}\n{body}".splitlines())
    code = f"import json\n{top}\n\ndef action(args):\n{lines}"
    return skill(described, "index.py", code, **others) | {"cskill.toml": '[rules]\npython-entry = "off"\n'}


@pytest.mark.parametrize(
    ("body", "top"),
    [
        ("return p.id;", ""),
        ("const { id } = p; return store.get(id);", ""),
        ("if (!p || typeof p !== 'object' || Array.isArray(p)) throw new Error('no'); return p.id;", ""),
        ("if (Object.keys(p).length === 0) return 'none'; console.log(p); return p['id'];", ""),
        ("return find({ input: p });", "function find({ input }) { return input.id; }"),
        ("return field(p, 'id');", "function field(input, key) { return input[key]; }"),
        ("for (const { key } of KEYS) store.set(p[key]); return 'ok';", "const KEYS = [{ key: 'id' }];"),
        ("const { a, ...rest } = { ...DEFAULTS, ...p }; return rest.id;", "const DEFAULTS = {};"),
        ("return store.find(p.id).limit;", ""),
        ("if (!p.id) throw new Error(`No id in ${JSON.stringify(p)}`); return 1;", ""),
    ],
)
def test_a_field_that_nothing_reads(tmp_path, body, top):
    assert_marked(tmp_path, javascript(UNREAD_LIMIT, body, top))


@pytest.mark.parametrize(
    ("body", "top"),
    [
        ("return store.find(p.id, p?.limit);", ""),
        ("return store.find(p);", ""),
        ("return p;", ""),
        ("return p.id ? { query: p } : null;", ""),
        ("return JSON.stringify(p);", ""),
        ("return Object.entries(p).length;", ""),
        ("for (const key in p) store.set(key); return p.id;", ""),
        ("return p[store.key] ?? p.id;", ""),
        ("store.last = p; return p.id;", ""),
        ("const { id, ...rest } = p; return store.find(id, rest);", ""),
        ("return [p].map(store.find);", ""),
        ("return 'limit' in p ? 1 : p.id;", ""),
        ("return Object.hasOwn(p, 'limit') ? 1 : p.id;", ""),
        ("return ['id', 'limit'].map((key) => p[key]);", ""),
        ("KEYS.push(store.key); return KEYS.map((key) => p[key]);", "const KEYS = ['id'];"),
        ("return llmAgent.executePrompt(`For ${p.id}: ${promptText}`);", ""),
        (
            "return new Job(p).input.limit;",
            "class Job { constructor(it) { this.input = it; this.input.id; } }",
        ),
        ("last = p; return store.run(p.id);", "export let last;"),
        ("let q; store.find(q = p); return q.id;", ""),
        ("return later(p).then((it) => it.limit ?? p.id);", "async function later(it) { return it; }"),
    ],
)
def test_a_field_that_is_read_or_may_be(tmp_path, body, top):
    assert_marked(tmp_path, javascript(ID_AND_LIMIT, body, top))


@pytest.mark.parametrize(
    "more",
    [
        "- `limit` (number, optional): ignored by this skill\n",
        "- `limit` (number)\n\n`limit` is accepted but not used yet.\n",
        "\nEach result has:\n- `limit` (number)\n",
        '\nReturns:\n```json\n{"limit": 1}\n```\n',
        "\nOperations:\n- `limit`: cuts the list\n",
        "- **Note**: keep it short\n",
        "- `llmAgent` (object): the model\n",
        "- `sessionMemory` (Map): supplied by the runtime\n",
        "\nThe host adds these fields:\n- `tenant` (string)\n",
    ],
)
def test_what_is_no_promise(tmp_path, more):
    assert_marked(tmp_path, javascript(ID + more, "return p.id;"))


def test_nested_fields(tmp_path):
    described = (
        "- `promptText` has JSON with:\n  - `files` (array of objects)\n    - `name` (string)\n"
        "    - `«size»` (number)\n  - `«scope»` (object)\n    - `depth` (number)\n"
        "  - `headers` (object)\n    - `accept` (string)\n"
    )
    body = "for (const file of p.files) store.add(file.name); return store.send(p.headers);"
    assert_marked(tmp_path, javascript(described, body))


def test_helpers_in_other_modules(tmp_path):
    helpers = (
        "export function parse(text) { try { return JSON.parse(String(text).trim()); } "
        "catch { throw new Error('not JSON'); } }\n"
        "export function field(input, key) { return input[key]; }\n"
        "export function show({ «shade» }) { return `painted ${shade}`; }\n"
    )
    top, parse = "import { parse, field, show } from './helpers.mjs';", "const p = parse(promptText);"
    files = javascript(UNREAD_LIMIT, "return field(p, 'id') + show(p);", top, parse, helpers=helpers)
    assert_marked(tmp_path, files)


def test_a_key_that_plain_text_fills_is_not_needed(tmp_path):
    top = "function parse(t) { try { return JSON.parse(t); } catch (error) { return { query: t }; } }"
    assert_marked(
        tmp_path, javascript("Any text.\n", "return p.query.trim();", top, "const p = parse(promptText);")
    )


def test_json_or_plain_text(tmp_path):
    parse = (
        "let id; try { const p = JSON.parse(promptText); id = p.id || p.name; } catch { id = promptText; }"
    )
    described = "A plain id, or JSON with `id` and optional `«limit»`.\n"
    assert_marked(tmp_path, javascript(described, "return store.find(id);", parse=parse))


@pytest.mark.parametrize(
    "body",
    [
        "const { id, «shade» } = p; return `${id} painted ${shade}`;",
        "return p.id + p.«shade».trim();",
        "if (!p.«shade») throw new Error('no'); return p.id;",
        "if (!p.id || typeof p.«shade» !== 'string') return 'Error: bad input'; return 'ok';",
        "const s = typeof p.«shade» === 'string' ? p.shade.trim() : ''; "
        "if (!s) throw new Error(); return p.id;",
        "const s = String(p.«shade» ?? '').trim(); if (s === '' || !s) return { ok: false }; return p.id;",
        "if (p.id === 'string') return `${p.«shade»}`; return 'ok';",
        "return fetch(p.«shade», { body: p.id });",
    ],
)
def test_a_field_that_the_code_needs(tmp_path, body):
    assert_marked(tmp_path, javascript(ID, body))


@pytest.mark.parametrize(
    "body",
    [
        "const id = p.id ?? p.key; if (!id) throw new Error(); return `${id}`;",
        "const id = p.key || p.id; return id.trim();",
        "const id = typeof p.id === 'string' ? p.id : p.key; if (!id) throw new Error(); return id;",
        "if (p.id) return p.id; if (!p.key) throw new Error(); return p.key;",
        "if (!p.id && !p.key) throw new Error(); return 'ok';",
        "let id = p.id; if (!id) id = p.key; return `${id}`;",
        "const { id, shade = 'red' } = p; return `${id} ${shade}`;",
        "return `${p.id} ${p.shade ?? 'red'} ${p.tone || ''} ${p.size?.width}`;",
        "if (p.debug) console.log(`${p.tag}`); return p.id;",
        "if (p.shade === undefined) return p.id; return `${p.shade}`;",
        "p.shade ??= 'red'; return `${p.id} ${p.shade}`;",
        "const { shade } = { shade: 'red', ...p }; return `${p.id} ${shade}`;",
        "if (p.old) throw new Error('old is gone'); return p.id;",
        "if (p.size !== undefined && typeof p.size !== 'number') throw new Error(); return p.id;",
        "if (p.size < 0) throw new Error(); return p.id;",
        "if (p.id === 'hidden') return `${p.shade}`; return 'ok';",
        "try { return p.user.name; } catch { return p.id; }",
        "return store.find(p.id, p.cursor);",
        "const pick = (a, b) => { if (a) return a; return b; }; return pick(p.id, p.key).trim();",
        "const { id, key } = p; let it; if (id) { it = id; } else { it = key; } return it.trim();",
        "const show = () => `${p.tag}`; return p.debug ? show() : p.id;",
        "if (!p.filter) return { error: null, all: store.listErrors(p.id) }; return store.find(p.filter);",
    ],
)
def test_aliases_fallbacks_and_optional_extras(tmp_path, body):
    assert_marked(tmp_path, javascript(ID, body))


def test_a_field_that_the_text_names_anywhere_is_known(tmp_path):
    assert_marked(tmp_path, javascript("JSON that has the shade to paint.\n", "return `${p.shade}`;"))


REFUSING = [
    ("return RUNS.get(p.order)();", "const RUNS = new Map([['up', store.up], ['down', store.down]]);"),
    (
        "switch (p.order) { case 'up': case 'down': return 1; "
        "default: throw new Error('up, down or none'); }",
        "",
    ),
    ("switch (p.order) { case 'up': return 1; case 'down': return 2; } return 'Unknown order';", ""),
    (
        "if (!ORDERS.has(p.order.toLowerCase())) return 'Invalid'; return 1;",
        "const ORDERS = new Set(['up', 'down']);",
    ),
    ("const { order } = p; if (order && !['up', 'down'].includes(order)) throw new Error(); return 1;", ""),
    ("const { order } = p; if (order !== 'up' && order !== 'down') throw new Error(); return 1;", ""),
    ("if (p.order === 'up') return 1; if (p.order === 'down') return 2; throw new Error();", ""),
    (
        "if (p.order === 'up') { store.up(); } else if (p.order === 'down') { store.down(); } "
        "else { throw 1; } return 1;",
        "",
    ),
    (
        "const run = RUNS[p.order]; if (!run) throw new Error(); return run();",
        "const RUNS = { up() {}, down() {} };",
    ),
    (
        "return sort(p.order);",
        "function sort(by) { if (!(by in { up: 1, down: 2 })) throw new Error(); return 1; }",
    ),
]


@pytest.mark.parametrize(("body", "top"), REFUSING)
def test_a_value_that_the_dispatch_lacks(tmp_path, body, top):
    assert_marked(tmp_path, javascript(LACKING_NONE, body, top))


@pytest.mark.parametrize(
    ("body", "top"),
    [
        ("switch (p.order) { case 'up': return 1; case 'down': return 2; default: return 0; }", ""),
        ("if (p.order === 'up') return 1; if (p.order === 'down') return 2; return 0;", ""),
        ("if (p.order === 'none') return 0; if (!['up', 'down'].includes(p.order)) throw 1; return 1;", ""),
        ("if (store.strict && !['up', 'down'].includes(p.order)) throw 1; return 1;", ""),
        ("if (store.strict) { if (!['up', 'down'].includes(p.order)) throw 1; } return 1;", ""),
        (
            "const by = ALIASES[p.order] ?? p.order; return RUNS[by]();",
            "const ALIASES = { none: 'up' }, RUNS = { up() {}, down() {} };",
        ),
        (
            "if (!ALL.has(p.order)) throw 1; return 1;",
            "const ALL = new Set(['up', 'down']); ALL.add('none');",
        ),
        ("if (![...store.more, 'up', 'down'].includes(p.order)) throw 1; return 1;", ""),
        (
            "return p.order.length < 4 ? move(p.order) : 0;",
            "function move(to) { if (to === 'up' || to === 'down') return 1; throw new Error(); }",
        ),
        ("if (p.order === 'up' || p.order === 'down') return 1; return 'No action required.';", ""),
        ("if (p.order.startsWith('n')) p.order = 'up'; return { up: store.up }[p.order]();", ""),
        ("if (['up', 'down'].includes(p.order)) throw new Error('read only'); return 1;", ""),
    ],
)
def test_a_value_that_is_or_may_be_taken(tmp_path, body, top):
    assert_marked(tmp_path, javascript(ORDER, body, top))


def test_an_action_that_ignores_its_prompt(tmp_path):
    described = "- **prompt** (string): anything\n- `«limit»` (number)\n"
    assert_marked(tmp_path, skill(described, "index.mjs", "export const action = () => 'all';"))


def test_an_action_whose_arguments_are_lost_may_read_anything(tmp_path):
    code = "export const action = (it) => (typeof it === 'string' ? { promptText: it } : it).promptText;"
    assert_marked(tmp_path, skill(ID, "index.mjs", code))


@pytest.mark.parametrize(
    "entry", ["const p = JSON.parse(promptText); return p.id + p.;", "return go(promptText);"]
)
def test_half_typed_code_has_no_drift(tmp_path, entry):
    helpers = "export function go(text) { const p = JSON.parse(text); return p.id + p.; }"
    files = javascript(ID_AND_LIMIT, entry, "import { go } from './helpers.mjs';", "", helpers=helpers)
    assert {it.rule for it in diagnose(write_files(tmp_path, files))} == {"syntax-error"}


def test_lines_of_keys_and_values(tmp_path):
    described = (
        "Lines of `key: value`:\n- `path` (required)\n- `max_size` (optional)\n- `«offset»` (optional)\n"
    )
    code = (
        "export function action({ promptText }) {\n  const given = globalThis.pairs(promptText);\n"
        "  return [given.path, given.maxSize, given.start];\n}\n"
    )
    assert_marked(tmp_path, skill(described, "index.mjs", code))


def test_a_text_prompt(tmp_path):
    described = (
        "- **verb** (string): What to do (add, drop, «approve», show).\n- **target** (string): A list.\n"
        "- **taskId** (number, optional)\n- **note** (string, optional)\n- **«index»** (number, optional)\n\n"
        "The first token is the verb and the second token is the target. Others are `name: value`.\n"
    )
    body = (
        "const found = [...promptText.matchAll(/\\b(taskId|note):\\s*(\\w+)/g)];\n"
        "switch (operation) { case 'add': case 'drop': case 'show': return store.run(found);\n"
        "default: throw new Error('Unknown'); }"
    )
    assert_marked(tmp_path, javascript(described, body, parse="const [operation] = promptText.split(' ');"))


def test_a_text_that_a_model_reads_has_no_unread_field(tmp_path):
    described = "Lines of `key: value`:\n- `topic` (string)\n- `tone` (string)\n- `length` (number)\n"
    body = "return llmAgent.executePrompt(promptText, { dry: promptText.includes('tone: dry') });"
    files = javascript(described, body, parse="console.log(promptText.length);")
    assert "input-format-drift" not in {it.rule for it in diagnose(write_files(tmp_path, files))}


@pytest.mark.parametrize(
    ("described", "body", "top"),
    [
        (UNREAD_LIMIT, 'return p["id"]', ""),
        (UNREAD_LIMIT, 'if not isinstance(p, dict):\n    raise ValueError()\nreturn p.get("id")', ""),
        (UNREAD_LIMIT, 'return field(p, "id")', "def field(given, key):\n    return given[key]"),
        (ID_AND_LIMIT, 'return [p.get(key) for key in ("id", "limit")]', ""),
        (ID_AND_LIMIT, 'return p["id"] if "limit" in p else 0', ""),
        (UNREAD_LIMIT, 'p.setdefault("a", 1)\nq = {**{"b": 1}, **p}\nreturn q.pop("id")', ""),
        (
            UNREAD_LIMIT,
            "return R.of(p)",
            'class R:\n    @classmethod\n    def of(cls, d):\n        return d["id"]',
        ),
        (ID_AND_LIMIT, "return dict(**p)", ""),
        (ID_AND_LIMIT, 'return f"{p}"', ""),
        (ID_AND_LIMIT, "return list(p.items())", ""),
        (ID_AND_LIMIT, 'keep(p)\nreturn p["id"]', "def keep(it):\n    global K\n    K = it"),
        (ID, 'return p["id"] + p["«shade»"]', ""),
        (ID, 's = p.get("«shade»")\nif not s:\n    return "Error: no shade"\nreturn p["id"]', ""),
        (ID, 'if "«shade»" not in p:\n    raise ValueError()\nreturn p["id"], p["shade"]', ""),
        (ID, 'return p["id"], p.get("shade"), p.get("tone", "dry")', ""),
        (ID, 'key = p.get("id") or p["key"]\nreturn key', ""),
        (ID, 'return p["shade"] if "shade" in p else p["id"]', ""),
        (ID, 'try:\n    return p["key"]\nexcept KeyError:\n    return p["id"]', ""),
        (ID, 'p["seen"] = True\nreturn p["id"], p["seen"]', ""),
        (ID, 'p.setdefault("shade", "red")\nreturn p["id"], p["shade"]', ""),
        (LACKING_NONE, 'if p["order"] not in ALL:\n    raise ValueError()\nreturn 1', 'ALL = {"up", "down"}'),
        (LACKING_NONE, 'return RUNS[p["order"].lower()]', 'RUNS = {"up": 1, "down": 2}'),
        (
            LACKING_NONE,
            'run = RUNS.get(p["order"])\nif run is None:\n    raise KeyError()\nreturn run',
            'RUNS = {"up": 1, "down": 2}',
        ),
        (
            LACKING_NONE,
            'o = p["order"]\nif o == "up":\n    return 1\nelif o == "down":\n    return 2\n'
            "raise ValueError()",
            "",
        ),
        (
            LACKING_NONE,
            'match p["order"]:\n    case "up" | "down":\n        return 1\n    case _:\n'
            "        raise ValueError()",
            "",
        ),
        (ORDER, 'return RUNS.get(p["order"], 0)', 'RUNS = {"up": 1, "down": 2}'),
        (ORDER, 'return 1 if p["order"] in ("up", "down") else 0', ""),
    ],
)
def test_python(tmp_path, described, body, top):
    assert_marked(tmp_path, python(described, body, top))


def test_a_python_helper_in_another_module(tmp_path):
    helpers = 'def show(given):\n    return given["id"] + given["«shade»"]\n'
    assert_marked(
        tmp_path, python(UNREAD_LIMIT, "return show(p)", "from .helpers import show", helpers=helpers)
    )


def fixed(root, files):
    write_files(
        root,
        {name: text.replace("«input-format-drift|", "").replace("»", "") for name, text in files.items()},
    )
    cskill("check", "--fix", "--unsafe-fixes", cwd=root)
    assert diagnose(root) == []
    return (root / "skills/demo/cskill.md").read_bytes().decode().partition("Format")[2].lstrip()


def test_the_fix_renames_a_field_wherever_the_text_has_it(tmp_path):
    described = 'JSON:\n- `colour` (string): a colour\n\nExample: `{"colour": "red"}`. See `colour`.\n'
    files = javascript(described, "return `painted ${p.shade}`;")
    assert fixed(tmp_path, files) == described.replace("`colour`", "`shade`").replace('"colour"', '"shade"')
    assert "p.shade" in (tmp_path / "skills/demo/src/index.mjs").read_text()


def test_the_other_fix_renames_the_read(tmp_path):
    files = javascript("JSON with `colour`.\n", "const { color } = p; return `${color}`;")
    found = diagnose(write_files(tmp_path, files))
    assert [it.message for it in found] == [
        "Input Format offers `colour`, but the code never reads it. It reads `color`.",
        "The code needs `color` in the prompt, but Input Format never names it. It offers `colour`.",
    ]
    assert found[0].fixes[1].title == "Read `colour` in the code"
    assert [edit.text for edit in found[0].fixes[1].edits] == ["colour", "colour"]


@pytest.mark.parametrize(
    ("described", "added"),
    [
        (ID, "- `shade` (required)\n"),
        ("JSON:\r\n* **id** (string): its\r\n  number\r\n", "* **shade** (required)\r\n"),
        ("- `promptText` is JSON:\n  - `id` (string)\n", "  - `shade` (required)\n"),
        ("| Field | Type | Notes |\n|---|---|---|\n| `id` | string | |\n", "| `shade` |  | required |\n"),
        ('```json\n{"id": "a"}\n```\n', "\nThe JSON also has:\n- `shade` (required)\n"),
        ("| Key | Required | Notes |\n|-|-|-|\n| `id` | no | |\n", "| `shade` | yes |  |\n"),
        ("JSON.\n\nOptional:\n- `id`: its number\n", "\nThe JSON also has:\n- `shade` (required)\n"),
    ],
)
def test_the_fix_adds_a_field_in_the_style_of_the_list(tmp_path, described, added):
    files = javascript(described, "return `${p.id} ${p.shade}`;")
    if "\r" in described:
        files["skills/demo/cskill.md"] = "# demo\r\n## Input Format\r\n" + described
    assert fixed(tmp_path, files) == described + added


def test_the_fix_corrects_a_listed_value(tmp_path):
    described = f'{ORDER}\nExample: `{{"order": "none"}}`\n'
    body = "if (!['up', 'down', 'nonne'].includes(p.order)) throw new Error(); return 1;"
    assert fixed(tmp_path, javascript(described, body)) == described.replace("none", "nonne")


@pytest.mark.parametrize(
    "described",
    [
        '{"type": "object", "properties": {"opts": {}}, "required": ["opts"]}',
        "- `opts` (object)\n\nSet `opts.force`.",
    ],
)
def test_a_rename_leaves_no_mention(tmp_path, described):
    assert fixed(tmp_path, javascript(described, "return store.run(p.optsList);")) == described.replace(
        "opts", "optsList"
    )


@pytest.mark.parametrize(
    ("described", "body"),
    [
        ("JSON:\n- `verbose` (boolean, optional)\n", "return p.apiKey.trim();"),
        ("JSON:\n- `language` (string)\n", "return p.limit ?? 10;"),
        (ORDER, "if (!['up', 'down', 'help'].includes(p.order)) throw new Error(); return 1;"),
    ],
)
def test_unrelated_names_are_no_rename(tmp_path, described, body):
    found = diagnose(write_files(tmp_path, javascript(described, body)))
    assert found
    assert all(fix.title.startswith("Add") for it in found for fix in it.fixes)
