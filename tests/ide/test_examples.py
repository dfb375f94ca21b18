"""Completion, hover and lenses in `examples.toml`."""

import posixpath

import pytest

SKILLS = "//- skills/demo/oskill.md\n# demo\n//- skills/other/cskill.md\n# other\n"
FILE = SKILLS + "//- skills/demo/examples.toml\n"


@pytest.mark.parametrize(
    ("text", "offered", "absent"),
    [
        (
            '[[example]]\nname = "a"\nfi$0\nprompt = ""',
            {"files_after", "fixtures"},
            {"name", "prompt", "skill"},
        ),
        ("[defaults]\n$0", {"now", "setup", "[[example]]"}, {"prompt", "result"}),
        ('[[example]]\nprompt = ""\n[[example.then]]\n$0', {"skill", "prompt", "calls"}, {"now"}),
        ("[[example]]\n[[ex$0]]", {"[[example.then]]"}, {"name"}),
        ('[[example]]\nreplies = [\n  "a",\n  { $0', {"call", "answer"}, {"name"}),
        ('[[example]]\nfiles_after = { "a" = { not$0', {"not_contains"}, {"result"}),
        ('[[example]]\n[example.files_after]\n"a" = { $0', {"matches"}, {"result"}),
        ('[[example]]\ncalls = ["a", "o$0"]', {"other"}, {"name"}),
        ('[[example]]\nreplies = [{ call = "$0', {"other"}, {"answer"}),
        ("[[example]]\nresult = '''\n$0", set(), {"name"}),
        ("[[example]]\ncontext = { $0", set(), {"name", "contains"}),
        ("[[example]]\n$0", {"asked", "host_calls", "nothing_else"}, {"args"}),
        (
            "[[example]]\ncalls = [\n  { skill = 'a', result = '''\n{\n''' },\n  { $0",
            {"skill", "error"},
            {"name"},
        ),
        ('[[example]]\ncalls = [{ skill = "$0', {"other"}, {"prompt"}),
        ('[[example]]\ncalls = [{ skill = "a", prompt = "$0', set(), {"other", "prompt"}),
        ('[[example]]\ncalls = [{ skill = "a", prompt = { $0', {"contains"}, {"result"}),
        ('[[example]]\ncalls = [{ skill = "a", result_has = { $0', set(), {"contains", "skill"}),
        ("[[example]]\n[[example.calls]]\nskill = 'a'\n$0", {"prompt", "result"}, {"skill", "name"}),
        ("[[example]]\n[[example.then]]\nasked = ['}', { $0", {"not_contains"}, {"result"}),
        ("[[example]]\nhost_calls = [{ name = 'a', $0", {"args"}, {"prompt"}),
        ("[[example]]\nhost_calls = [{ args = [{ $0", set(), {"args"}),
    ],
)
def test_the_keys_that_fit_the_place_are_offered(editor, text, offered, absent):
    labels = editor(FILE + text).completions().keys()
    assert offered <= labels
    assert not absent & labels


def test_the_agents_examples_get_hover_and_lenses(editor):
    typing = editor(SKILLS + '//- skills/examples.toml\n[[example]]\nname = "a"\nprompt = ""\nca$0lls = []')
    assert "in order" in typing.hover()
    lenses = typing.client.ask("codeLens", "skills/examples.toml")
    assert [lens["command"]["title"] for lens in lenses] == ["Run", "Test"]


def test_a_key_inside_an_entry_has_its_own_hover(editor):
    assert "What it got" in editor(FILE + '[[example]]\ncalls = [{ skill = "a", pro$0mpt = "" }]').hover()


@pytest.mark.parametrize(
    ("file", "others", "is_offered"),
    [
        ("src/index.mjs", "", True),
        ("cskill.md", "", True),
        ("examples.toml", "//- skills/shop/examples.toml\n[defaults]\nmodel = 'code'\n", True),
        ("src/index.mjs", "//- skills/shop/examples.toml\n[[example]]\nname = 'a'\nprompt = ''\n", False),
        ("src/index.mjs", "//- skills/shop/examples.toml\n[[example\n", False),
        ("../demo/oskill.md", SKILLS, False),
        ("../other/cskill.md", SKILLS, False),
    ],
)
def test_a_skill_with_code_and_no_examples_offers_a_draft(editor, file, others, is_offered):
    client = editor(f"//- skills/shop/src/index.mjs\nexport const action = () => '';\n{others}").client
    name = posixpath.normpath(f"skills/shop/{file}")
    argument = {"skill": client.uri("skills/shop"), "dryRun": True, "background": True}
    draft = {"title": "Draft examples", "command": "cskill.draft", "arguments": [argument]}
    for offers in (client.ask("codeLens", name), client.actions(name).values()):
        drafts = [it["command"] for it in offers if it.get("command", {}).get("command") == "cskill.draft"]
        assert drafts == [draft] * is_offered
