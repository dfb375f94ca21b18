"""Random `SKILL.md` files, with the slips that authors make."""

_WORDS = (
    *("Sorts", "invoices", "Use when", "café", "a:b", "when:", "#12", "# note", "it's", '"so"', "[x]", "{y}"),
    *("*", "&z", "!", "%", "@me", "`run`", "-", ">", "|", ",", "\\n", "12", "true", "null", "---", "😀", "?"),
)
_OTHER_KEYS = (
    *("license: MIT", "version: 1.0", "allowed-tools: Read, Bash(git:*)", "argument-hint: [a] [b]"),
    *("metadata:\n  author: me", "metadata: text", "metadata:\n\tauthor: me", "metadata:\n  name: inner"),
    *("tags:\n- a\n- b", "# a comment", "", "a stray line", "license: MIT", "name: other", "note: a: b"),
    *("description: Another", "metadata:\n  short-description: [a]", "Name: Upper", "date: 2026-01-02"),
    *(
        "argument-hint: [file]",
        "argument-hint: <file>",
        "argument-hint: [a | b] --fast",
        "user-invocable: true",
    ),
    *("user-invocable: yes", "allowed-tools:\n  - Read", "allowed-tools: [Read, Grep]", "allowed-tools:"),
    *("metadata:\n  internal: true", 'metadata: {"a": {"b": ["c"]}}', "metadata:\n  note: a: b"),
    *('metadata:\n  {\n    "emoji": "\\ud83c\\udf10",\n  }', "allowed-tools: [Bash(git:*), Read]"),
    *("links: [https://a.example/?b]", "license:\tMIT", "argument-hint: [a|b]", 'argument-hint: "[file]"'),
)


def _value(choose, plain):
    words = " ".join([plain] * (choose.random() < 0.8) + choose.choices(_WORDS, k=choose.randint(0, 3)))
    shapes = ("{}", "{}", "{}", '"{}"', "'{}'", ">-\n  {}", "|\n  {}\n  more", "{}\n  more", "\n  {}", '"{}')
    return choose.choice((*shapes, "\n  - {}", ">\n{}", "{}  ", "|-\n\t{}")).format(words)


def random_skill_text(choose, name):
    def seldom(usual, *others):
        return choose.choice(others) if choose.random() < 0.12 else usual

    lines = [
        seldom(f"name: {name}", "", f"name:{name}", "name: " + "n" * 65, f"name: {_value(choose, name)}"),
        seldom("description: ", "description:", "Description: ", " description: ", "description : ")
        + _value(choose, "Sorts " * 171 + "it" if choose.random() < 0.02 else "Sorts"),
        *choose.choices(_OTHER_KEYS, k=choose.choice((0, 0, 1, 2))),
    ]
    choose.shuffle(lines)
    opening = seldom("---", "\ufeff---", "\n---", "--- ", "----", " ---")
    closing = seldom("---", "", "--- ", "...", "----", "---x", " ---")
    text = "\n".join(
        [opening, *lines, closing, seldom("\n# Title\n\nBody.\n", "", "Body.\n\n---\nMore.\nAnd.\nEnd.\n")]
    )
    return text.replace("\n", seldom("\n", "\r\n"))
