"""Skipping function bodies must never change a summary."""

import random

import pytest

from cskill.javascript.folding import foldable_bodies
from cskill.javascript.source import Source
from cskill.javascript.summarise import summarise, summarise_source

PADDING = "    work(1, 2, 3);\n" * 8
LINES = [
    *("if (a) {", "}", "  }", "x = '}';", 'x = "{";', "x = `${a}`;", "x = `", "`;", "x = `${{ a: 1 }.a}`;"),
    *("// }", "/* {", "} */", "x = /[/}]/;", "x = a / b;", "x = a / b / '/';", "if (a) /'}/.test(b); // '"),
    *(
        "x = '\\",
        "}';",
        "export const b = 1;",
        "import './c';",
        "value = () => 1;",
        "require('d');",
        "throw 1;",
    ),
    *("function inner() {", "const arrow = () => {", "var module;", "a.prompt;", "// \u2028}", "return;"),
]
ENDINGS = [
    "let value = 1; export { value as action };",
    "export { helper as action };",
    "export function action(a) { helper(a); }",
    "helper();",
]


def both_summaries(text):
    data = text.encode()
    return summarise(data, "/a.mjs", 1000), summarise_source(Source(data), "/a.mjs", 1000)


def test_random_bodies():
    choose, compared, folded = random.Random(0), 0, 0
    for _ in range(6000):
        before, body, after = ("\n".join(choose.choices(LINES, k=choose.randint(0, n))) for n in (1, 4, 1))
        text = f"{before}\nfunction helper(a) {{\n{PADDING}{body}\n}}\n{after}\n{choose.choice(ENDINGS)}"
        quick, full = both_summaries(text)
        if full.is_exact:
            assert quick == full, text
            compared += 1
            folded += bool(list(foldable_bodies(text.encode(), ["action"])))
    assert compared > folded > 300


@pytest.mark.parametrize(
    ("line", "is_folded"),
    [
        ("x = /[a-z]}/.test(`${a['b']}`) / 2;\n  // it's", True),
        ("x = a / b / c;", False),
        ("x = `${`a`}`;", False),
    ],
)
def test_only_a_body_whose_end_is_certain_is_folded(line, is_folded):
    data = f"\nfunction f() {{\n{PADDING}  {line}\n}}\n".encode()
    assert bool(list(foldable_bodies(data, ["action"]))) == is_folded
