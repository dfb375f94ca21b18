"""The blocks of a page keep their lines and columns."""

import pytest

from cskill.agent_skills.blocks import Block, blocks


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("# é\n\n😀 a\nb\n", [Block(0, "# é"), Block(2, "😀 a\nb")]),
        ("- a\n  b\n- c", [Block(0, "- a\n  b"), Block(2, "- c")]),
        ("a\n\n---\n\n    b\n", [Block(0, "a"), Block(4, "    b", True)]),
        ("> ```sh x\n> é\n>\n> ```\n", [Block(1, "  é\n ", True, "  ```", "sh x")]),
        ("1. ~~~\n   a", [Block(1, "   a", True, "   ~~~")]),
        ("<details>\n```\na\n```\n", [Block(0, "<details>"), Block(2, "a", True, "```")]),
        ("[a]: b/c.md\n", [Block(0, "[a]: b/c.md")]),
    ],
)
def test_blocks(page, expected):
    assert list(blocks(page)) == expected


def test_what_is_nested_without_end_is_prose_and_hides_nothing():
    deep = "- " * 50_000 + "```"
    assert list(blocks(f"{deep}\n\n```\na\n```\n")) == [Block(0, deep), Block(3, "a", True, "```")]
