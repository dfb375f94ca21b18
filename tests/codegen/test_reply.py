import pytest
from hypothesis import given
from hypothesis import strategies as st

from cskill.codegen.reply import CUT_OFF, Unusable, extract_code

JS = "export function action({ promptText }) {\n  return promptText.trim();\n}\n"
OTHER = "export function action({ promptText }) {\n  return promptText.length;\n}\n"
PY = 'def action(args):\n    return args["promptText"].strip()\n'
USAGE = (
    "```js\nimport { action } from './index.mjs';\nconsole.log(action({ promptText: 'a long one' }));\n```\n"
)
JS_WITH_FENCES = f"/**\n * Example:\n```js\naction({{ promptText: 'a' }})\n```\n */\n{JS}"
JS_STRIPPING_FENCES = "// Removes ```\nexport const action = (a) => a.promptText.replace(/```js|```/g, '');\n"
PY_WITH_FENCES = f'"""Example:\n\n```python\naction(args)\n```\n"""\n\n{PY}'

WRAPPINGS = {
    "bare": "{code}",
    "fenced": "```{tag}\n{code}```",
    "no tag": "```\n{code}```\n",
    "tildes": "~~~{tag}\n{code}~~~",
    "long fence": "````{tag}\n{code}````",
    "prose around": "Sure! Here is the file:\n\n```{tag}\n{code}```\n\nIt trims the prompt.",
    "label before": "Here:\n```{tag}\n{code}```",
    "fence after prose": "Here it is: ```{tag}\n{code}```",
    "bare amid prose": "Here is the file.\n\n{code}\nIt trims the prompt, as you asked.\n",
    "bare with a stray fence": "{code}```\nThat is all.",
    "heading": "## file-path: ../../elsewhere/evil.mjs\n\n```{tag}\n{code}```",
    "path in the fence": "```{tag} title=src/index\n{code}```",
    "reasoning": "<think>\nA draft:\n```{tag}\nexport let a\ndef action(): 1\n```\n</think>\n{code}",
    "reasoning opened for it": "Let me see.\n```{tag}\nlet x\n```\n</think>\n\n```{tag}\n{code}```",
    "shell first": "Run:\n```bash\nexport A=1\n```\nThen:\n```{tag}\n{code}```",
    "inside markdown": "````markdown\nThe file:\n```{tag}\n{code}```\n````",
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize(
    ("code", "tag", "target"),
    [
        (JS, "javascript", "src/index.mjs"),
        (JS_WITH_FENCES, "js", "src/index.mjs"),
        (JS_STRIPPING_FENCES, "js", "src/index.mjs"),
        (PY, "python", "src/index.py"),
        (PY_WITH_FENCES, "py", "src/index.py"),
        ('{\n  "a": [1, 2]\n}\n', "json", "src/data.json"),
    ],
    ids=["js", "js with fences", "js about fences", "python", "python with fences", "json"],
)
def test_finds_the_code(wrapping, code, tag, target):
    reply = WRAPPINGS[wrapping].format(code=code, tag=tag)
    assert extract_code(reply, target) == code
    assert extract_code("\ufeff" + reply.replace("\n", "\r\n"), target) == code


@pytest.mark.parametrize(
    "reply",
    [
        f"```js\n{JS}```\nUse it so:\n{USAGE}",
        f"You will call it so:\n{USAGE}The file:\n```js\n{JS}```",
        f"A first try:\n```js\n{OTHER}```\nNo, better:\n```js\n{JS}```",
        f"```js\n{JS}```\nNote the form:\n```js\nexport function action() {{}}\n```",
        f"**index.mjs**\n```js\n{JS}```\n**other.mjs**\n```js\n{OTHER}```",
        f"```js\nexport const helper = () => 'a helper that is longer than the entry is, by far';\n```"
        f"\n```js\n{JS}```",
        f"```js\n{JS.rstrip()}```",
        "1. The file:\n\n" + "".join(f"   {line}\n" for line in f"```js\n{JS}```".split("\n")),
        f"```js\n{JS}```\nUse it so:\n```js\nconsole.log(",
    ],
)
def test_picks_the_file_among_snippets(reply):
    assert extract_code(reply, "src/index.mjs") == JS


def test_keeps_reasoning_tags_that_belong_to_the_code():
    code = "const form = `\n<think>\n</think>\n`;\nexport const action = () => form;\n"
    assert extract_code(f"```js\n{code}```", "src/index.mjs") == code


@pytest.mark.parametrize("target", ["src/index.mjs", "src/helper.mjs", "src/index.py", "src/data.json"])
@pytest.mark.parametrize(
    "reply", ["", "OK", "I cannot do that.", "# Answer\nYou should export a function.", "```js\n```", "a\0b"]
)
def test_prose_is_no_code_even_where_it_would_compile(reply, target):
    assert isinstance(extract_code(reply, target), Unusable)


@pytest.mark.parametrize("reply", [f"```js\n{JS}", f"```js\n// Trims.\n{JS}", f"<think>\n```js\n{JS}```"])
def test_an_unclosed_fence_or_thought_is_cut_off(reply):
    assert extract_code(reply, "src/index.mjs") == CUT_OFF


@pytest.mark.parametrize("wrapping", ["{}", "```js\n{}```"])
def test_broken_code_is_not_trimmed_until_it_parses(wrapping):
    broken = f"{JS}\nexport function second() {{\n"
    assert extract_code(wrapping.format(broken), "src/index.mjs") == broken


PIECES = [
    "```",
    "```js",
    "~~~",
    "`",
    "<think>",
    "</think>",
    "/*",
    "*/",
    '"""',
    "{",
    "  ",
    "\r",
    "Hi.",
    JS,
    PY,
]


@given(
    st.lists(st.sampled_from([*PIECES, "\n", "\n", "\n"]) | st.text(max_size=5)).map("".join),
    st.sampled_from(["src/index.mjs", "src/index.py", "src/a.json"]),
)
def test_never_raises_and_never_invents_text(reply, target):
    code = extract_code(reply, target)
    if isinstance(code, str):
        assert code.strip()
        assert all(line.strip() in reply for line in code.split("\n"))
