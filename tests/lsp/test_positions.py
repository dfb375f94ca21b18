"""Positions, line ends and URIs."""

import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from cskill.lsp.documents import open_document
from cskill.lsp.positions import ENCODINGS, from_units, to_units
from cskill.lsp.uris import path_of, uri_of
from tests.support.lsp_client import Client
from tests.support.workspaces import ENTRY, skill_files, write_files

INDEX = "skills/demo/src/index.mjs"
NO_ACTION = "export const run = () => 1;\n"
TEXTS = st.text("a é漢😀\u2028\f\n\r", max_size=12)


def units(text, encoding):
    codec, size = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}[encoding]
    return len(text.encode(codec)) // size


@given(TEXTS, st.integers(0, 12), st.sampled_from(ENCODINGS))
def test_columns_convert_both_ways(line, column, encoding):
    assert to_units(line, column, encoding) == units(line[:column], encoding)
    assert from_units(line, to_units(line, column, encoding), encoding) == min(column, len(line))


@given(TEXTS, TEXTS, TEXTS, TEXTS, st.sampled_from(ENCODINGS))
def test_an_incremental_edit_replaces_just_its_range(head, old, tail, new, encoding):
    def position(before):
        lines = re.split(r"\r\n|\r|\n", before)
        return types.Position(len(lines) - 1, units(lines[-1], encoding))

    head, tail = head + "a", "a" + tail  # No position lies between CR and LF.
    change = types.TextDocumentContentChangePartial(types.Range(position(head), position(head + old)), new)
    document = open_document("file:///none", "/none", 1, head + old + tail)
    assert document.edited(2, [change], encoding).lines.text == head + new + tail


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_ranges_after_an_emoji_are_in_the_negotiated_encoding(serve, encoding):
    before = "/* 😀é */ import x from "
    text = f"// \u2028\f\r\n{before}'./gone.mjs';\r\n{ENTRY}"
    client = serve(skill_files("demo", text), {"general": {"positionEncodings": ["latin", encoding]}})
    assert client.result["capabilities"]["positionEncoding"] == encoding
    start = {"line": 1, "character": units(before, encoding)}
    assert client.diagnostics(INDEX)[0]["range"]["start"] == start
    client.open(INDEX)
    assert client.diagnostics(INDEX)[0]["range"]["start"] == start
    client.change(INDEX, "node:fs", (1, start["character"] + 1), (1, start["character"] + 11))
    assert client.diagnostics(INDEX) == []


def test_a_byte_order_mark_left_in_the_text_is_counted(serve):
    text = "\ufeffimport x from './gone.mjs';\n" + ENTRY
    client = serve(skill_files("demo", text))
    assert client.diagnostics(INDEX)[0]["range"]["start"]["character"] == 14
    client.open(INDEX, text)
    assert client.diagnostics(INDEX)[0]["range"]["start"]["character"] == 15


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///C:/a%2Bb/x", "C:\\a+b\\x"),
        ("file:///c%3A/a+b/x", "C:\\a+b\\x"),
        ("file:///c:", "C:\\"),
        ("file://server/share/x", "\\\\server\\share\\x"),
    ],
)
def test_windows_spellings_give_one_path(uri, path):
    assert path_of(uri, windows=True) == path
    assert path_of(uri_of(path, windows=True), windows=True) == path


@pytest.mark.parametrize(
    "uri", ["untitled:Untitled-1", "git:/a/cskill.md?x", "file://host/a", "file:///a%00", ""]
)
def test_other_uris_are_no_files(uri):
    assert path_of(uri, windows=False) is None


def test_answers_are_in_the_clients_spelling(launch, tmp_path):
    client = launch(skill_files("a+b", NO_ACTION), root=tmp_path.resolve() / "my #1 100% 技能+")
    root = client.root.as_uri().replace("%2B", "+").replace("%E6", "%e6")
    client.initialize(rootUri=root + "/")
    client.skills()
    escaped, plain = (f"{root}/skills/{name}/src/index.mjs" for name in ("a%2Bb", "a+b"))
    assert list(client.published) == [escaped]
    client.open(plain, NO_ACTION)
    client.skills()
    assert {uri: len(params["diagnostics"]) for uri, params in client.published.items()} == {
        escaped: 0,
        plain: 1,
    }
    client.close(escaped)
    client.skills()
    assert len(client.published[plain]["diagnostics"]) == 1


@pytest.mark.parametrize("has_root", [True, False])
def test_a_symlinked_root_keeps_its_name(launch, tmp_path, has_root):
    entry = "import '../../../lib/helper.mjs';\n" + ENTRY
    write_files(tmp_path / "real", {**skill_files("demo", entry), "lib/helper.mjs": "const = ;"})
    os.symlink(tmp_path / "real", tmp_path / "link")
    client: Client = launch(root=tmp_path / "link")
    client.initialize(**({} if has_root else {"rootUri": None}))
    client.open(INDEX)
    client.wait_for_rules({INDEX: ["syntax-error"], "lib/helper.mjs": ["syntax-error"]})
    write_files(tmp_path / "real", {"lib/helper.mjs": ""})
    client.wait_for_rules({})


def test_with_no_root_only_the_open_files_skill_is_checked(launch):
    client = launch({**skill_files("demo", NO_ACTION), **skill_files("other", None)}).initialize(rootUri=None)
    assert client.skills() == {}
    for uri in ("untitled:Untitled-1", "git:" + str(client.root / "skills/other/cskill.md")):
        client.open(uri, "# x")
        assert client.ask("hover", uri, (0, 0)) is None
    client.open(INDEX)
    assert client.settled_rules() == {INDEX: ["missing-action"]}
    client.close(INDEX)
    assert client.settled_rules() == {}


def test_nested_roots_report_each_skill_once(launch):
    client = launch(skill_files("demo", NO_ACTION))
    client.initialize(
        workspaceFolders=[{"uri": client.uri(name), "name": name} for name in ("skills", "", "")]
    )
    assert len(client.request("cskill/skills", {})["skills"]) == 1
    assert len(client.sent("textDocument/publishDiagnostics")) == 1
    assert client.rules() == {INDEX: ["missing-action"]}
