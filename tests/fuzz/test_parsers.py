import json
import os
import random
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cskill.base.text import LineIndex, Locator, decode, decode_as_saved
from cskill.settings.node import require_node
from cskill.settings.user import UserSettings
from cskill.skills.descriptor import parse_descriptor
from tests.fuzz import targets
from tests.support.workspaces import write_files


@pytest.mark.parametrize("target", targets.TARGETS, ids=lambda target: target.__name__)
def test_no_parser_raises_or_loses_its_place(target):
    choose = random.Random(target.__name__)
    for _ in range(1500):
        target("".join(choose.choices(targets.TARGETS[target], k=choose.randint(0, 14))).encode())


@given(st.text("a😀\n\r\u2028\f"), st.data())
def test_offsets_and_positions_correspond(text, data):
    lines, offset = LineIndex(text), data.draw(st.integers(0, len(text)))
    splits_crlf = text[max(offset - 1, 0) : offset + 1] == "\r\n" and offset > 0
    assert lines.offset(*lines.position(offset)) == offset - splits_crlf
    assert len(lines) == text.replace("\r\n", "\n").replace("\r", "\n").count("\n") + 1


@given(st.text("a😀\n\r\u2028\f"), st.data())
def test_bytes_and_characters_give_the_same_positions_in_any_order(text, data):
    locator, lines = Locator(text.encode()), LineIndex(text)
    for offset in data.draw(st.lists(st.integers(0, len(text)))):
        byte = len(text[:offset].encode())
        assert locator.span((byte, byte)) == lines.span(offset, offset)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_text_is_read_as_it_was_saved(encoding):
    assert decode_as_saved("# café € notes\r\n".encode(encoding)) == "# café € notes\r\n"


@pytest.mark.parametrize(
    ("text", "title", "sections"),
    [
        ("x\n# A\n#b\n# C\n", "A", {"a": "#b"}),
        ("## K\n1\n## Other\n## k!\n2", None, {"k": "1\n2"}),
        ("##K\n##\n###\nlost", None, {"k": "##"}),
        ("\xa0## K\n\x1c", None, {"k": "\x1c"}),
        ("## a\u2028b\nx", None, {}),
    ],
)
def test_the_descriptor_is_not_commonmark(text, title, sections):
    parsed = parse_descriptor(text)
    assert (parsed.title, parsed.sections) == (title, sections)


@pytest.mark.skipif(not os.environ.get("CSKILL_TEST_LIBRARY_MAIN"), reason="needs a checkout of the library")
def test_descriptors_are_read_as_the_library_reads_them(tmp_path):
    choose = random.Random(0)
    words = [*targets.TARGETS[targets.descriptor], "\n", "\r\n", "\u2028", "\x85", "\t", "İ", "K"]
    texts = {f"{n}/cskill.md": "".join(choose.choices(words, k=12)).encode() for n in range(3000)}
    parser = json.dumps(os.path.join(os.environ["CSKILL_TEST_LIBRARY_MAIN"], "utils/skillDocumentParser.mjs"))
    script = (
        f"const {{ parseSkillDocument: parse }} = await import({parser});"
        f"console.log(JSON.stringify({json.dumps(list(texts))}.map((path) => parse(path))));"
    )
    node = require_node(UserSettings()).path
    output = subprocess.check_output(
        [node, "--input-type=module"], input=script.encode(), cwd=write_files(tmp_path, texts)
    )
    for (path, data), theirs in zip(texts.items(), json.loads(output), strict=True):
        ours = parse_descriptor(decode(data))
        assert (ours.title or os.path.dirname(path), ours.sections) == (theirs["name"], theirs["sections"]), (
            data
        )
