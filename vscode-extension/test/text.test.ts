import assert from "node:assert/strict";
import { test } from "node:test";
import { count, duration, oneLine, refusalText, withoutIcons, withoutLinks, tellingApart } from "../src/text";

test("a skill's words spell neither a link nor an icon", () => {
  const link = "[click](command:cskill.ui.run) [or](command:other)";
  assert.doesNotMatch(withoutLinks(link), /\]\(/);
  assert.equal(withoutLinks(link).replaceAll("\u200b", ""), link);
  assert.doesNotMatch(refusalText(new Error(link)), /\]\(/);
  assert.equal(withoutIcons("$(zap) $(bug)"), "\\$(zap) \\$(bug)");
});

test("a long text becomes one short line", () => {
  assert.equal(oneLine("  one\n\ttwo\r\n"), "one two");
  assert.equal(oneLine("abcd", 4), "abcd");
  assert.equal(oneLine("abcde", 4), "abcd…");
});

test("amounts read as a person would write them", () => {
  assert.deepEqual(
    [0, 1, 2].map((number) => count(number, "file")),
    ["0 files", "1 file", "2 files"],
  );
  assert.deepEqual([12.4, 1000, 61_240].map(duration), ["12 ms", "1.0 s", "61.2 s"]);
});

test("namesakes are told apart by the folder in which they differ", () => {
  const paths = [
    "apps/one/skills/a",
    "apps/two/skills/a",
    "old/two/skills/a",
    "skills/b",
    ".claude/skills/b",
    "c",
  ];
  assert.deepEqual(tellingApart(paths), ["one", "apps/two", "old/two", "skills", ".claude", undefined]);
});
