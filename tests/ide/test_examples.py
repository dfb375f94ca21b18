"""Completion, hover and lenses in `examples.toml`."""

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
