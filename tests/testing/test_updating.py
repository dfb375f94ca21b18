"""`cskill test --update` never leaves an example weaker than it was."""

import tomllib

import pytest

from tests.testing.support import example

BODY = """
    fs.writeFileSync('binary', Buffer.from([0, 1]));
    await args.mainAgent.executeSkill('inner', 'x').catch(() => {});
    return { state: 'open' };
"""
LEFT_ALONE = {
    "files_after = { 'log.txt' = { not_contains = 'card' } }": "`log.txt` is not there",
    "files_after = { 'log.txt' = { contains = 'paid' } }": "`log.txt` is not there",
    "files_after = { binary = 'text' }": "`binary` is no text",
    "result_has = { state = 'closed', paid = true }": "`paid` of `result_has` is no longer there",
    "contains = ['closed', 'paid']": "nothing in the place of a part",
    "calls = ['inner', { skill = 'demo', not_contains = 'card' }]": "its `not_contains` could not be judged",
    "calls = [{ skill = 'inner', prompt = { matches = '^y' } }]": "only its author can say",
    "asked = [{ not_contains = 'card' }]": "its `not_contains` could not be judged",
    "result_json = { state = 'was {{cskill.any}}' }": "where `{{cskill.any}}` now belongs",
    "replies = ['a']\nresult = 1": "was never used",
}


def test_what_cannot_be_judged_or_would_say_less_is_left_alone(project):
    examples = "\n".join(example(str(at)) + keys for at, keys in enumerate(LEFT_ALONE))
    project.skill("demo", BODY, examples)
    project.skill("inner", "return 1;")
    [update] = project.cskill("test", "--update", "--format", "json").json["updated"]
    assert project.examples() == examples
    for reason, note in zip(LEFT_ALONE.values(), update["notes"], strict=True):
        assert reason in note


def test_a_called_skill_that_now_throws_is_no_result_to_expect(project):
    project.skill("demo", BODY, examples := example(calls='[{ skill = "inner", result = 1 }]'))
    project.skill("inner", "throw new Error('out of ink');")
    assert "out of ink" in project.fails("--update")
    assert project.examples() == examples


@pytest.mark.parametrize(
    ("written", "updated"),
    [
        ('calls = ["demo"]', ["inner"]),
        ("calls = []", [{"skill": "inner", "prompt": "x", "result": 1}]),
        (
            'calls = [{ skill = "inner", error = "ink", prompt = { contains = "x" } }]',
            [{"skill": "inner", "prompt": {"contains": "x"}, "result_json": "1"}],
        ),
        ('[[example.calls]]\nskill = "inner"\nresult = 2', [{"skill": "inner", "result": 1}]),
    ],
)
def test_calls_keep_the_form_that_their_author_chose(project, written, updated):
    project.skill("demo", BODY, example() + written + "\n\n" + example("b", contains='"open"'))
    project.skill("inner", "return 1;")
    assert project.cskill("test", "--update").code == 0
    assert tomllib.loads(project.examples())["example"][0]["calls"] == updated


@pytest.mark.parametrize(
    ("result", "part", "updated"),
    [
        (
            "Array.from({ length: 5000 }, (_, id) => ({ id, state: 'open' }))",
            '"state":"closed"',
            '"state":"open"',
        ),
        (
            "'word '.repeat(9000) + 'Order 17 is open. ' + 'more '.repeat(9000)",
            "Order 17 is closed",
            "Order 17 is open",
        ),
        (r"'a\nOrder 17\nis open\nb'", r"Order 17\nis closed", "Order 17\nis open"),
    ],
)
def test_contains_keeps_its_size(project, result, part, updated):
    written = f"'{part}'" if '"' in part else f'"{part}"'
    project.skill("demo", f"return {result};", example(contains=written))
    assert project.cskill("test", "--update").code == 0
    assert tomllib.loads(project.examples())["example"][0]["contains"] == updated


def test_an_entry_that_still_holds_stays_with_its_call(project):
    kept = '{ skill = "inner", prompt = "b", not_contains = "undefined" }'
    body = "for (const it of 'ab') await args.mainAgent.executeSkill('inner', it); return 1;"
    project.skill("demo", body, example(calls=f"[{kept}]"))
    project.skill("inner", "return 1;")
    assert project.cskill("test", "--update").code == 0
    first, second = tomllib.loads(project.examples())["example"][0]["calls"]
    assert (first["prompt"], second) == ("a", tomllib.loads(f"it = {kept}")["it"])


def test_an_error_keeps_its_class_and_a_crash_is_not_expected(project):
    examples = example(error='"RangeError: near"') + example("b", "", error='"near"')
    project.skill("demo", "throw new RangeError(args.promptText ? 'far' : misspelt);", examples)
    assert "a ReferenceError is no error to expect" in project.fails("--update")
    assert project.examples() == examples.replace("RangeError: near", "RangeError: far")


FIRST, SECOND = example("a", result='"old"'), example("b", result='"old"')
DEFAULTS = "\n# For all.\n[defaults]\ntimeout = 30\n\n"


@pytest.mark.parametrize(
    "examples",
    [
        f"{DEFAULTS}{FIRST}\n# About b.\n{SECOND}",
        f"{FIRST}{DEFAULTS}{SECOND}",
        f"{FIRST}{SECOND}{DEFAULTS}",
        f"{FIRST}context = {{ page = '''\n[[example]]\n''' }}\n{SECOND}",
        """example = [{ name = "a", prompt = "", result = "old" },
            { name = "b", prompt = "", result = "old" }]\n""",
    ],
)
def test_only_the_results_change_however_the_file_is_laid_out(project, examples):
    project.skill("demo", "return 'new';", examples)
    assert "2 updated" in project.cskill("test", "--update").stdout
    assert project.examples() == examples.replace('"old"', '"new"')
