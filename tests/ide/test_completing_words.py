"""What a completion replaces, and when a space asks for one."""

import pytest

OTHER = "//- skills/order-total/src/index.mjs\nexport const action = () => 1;\n"
LIST = "skills/desk/oskill.md\n## Allowed Skills\n"
CODE = "skills/a/src/index.mjs\nexport const action = "


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (f"{LIST}- «order-$0totals» for sums", "order-total"),
        ("skills/desk/oskill.md\n## «Allo$0wed Skils»", "Allowed Skills"),
        (f"{CODE}({{ mainAgent }}) => mainAgent.executeSkill('«or$0der-totals»');", "order-total"),
        (f"{CODE}(args) => args.«prompt$0Txt»;", "promptText"),
        ("skills/a/src/index.py\nimport os\nos.«get$0cw»()", "getcwd"),
        ('skills/examples.toml\n[[example]]\ncalls = ["«ord$0er-totals»"]', "order-total"),
        ("skills/order-total/examples.toml\n[[example]]\n«res$0lut» = 1", "result"),
        ("skills/a/specs/index.mjs.md\n## «Main$0 Function»", "Main Functions"),
    ],
)
def test_a_completion_replaces_the_whole_word(editor, text, label):
    typing = editor(f"{OTHER}//- {text}\n")
    assert typing.completions()[label]["textEdit"] == {"range": typing.marked.ranges[0][1], "newText": label}


@pytest.mark.parametrize(("text", "offers"), [(f"{LIST}- $0", True), (f"{CODE}({{ $0 }}) => 1;", False)])
def test_a_space_asks_only_after_a_bullet(editor, text, offers):
    found = editor(f"{OTHER}//- {text}\n").at_cursor(
        "completion", context={"triggerKind": 2, "triggerCharacter": " "}
    )
    assert bool(found) == offers
