import assert from "node:assert/strict";
import { test } from "node:test";
import { withPastedLines } from "../src/run/pasting";

const holding = (text: string) => () => Promise.resolve(text);

test("pasted lines get their breaks back, amid what was typed", async () => {
  assert.equal(await withPastedLines("", "one two", holding("one\ntwo")), "one\ntwo");
  assert.equal(await withPastedLines("<>", "<a $& b>", holding("a\r\n$& b\n")), "<a\r\n$& b\n>");
});

test("one pasted line, or text from elsewhere, stays as it is", async () => {
  assert.equal(await withPastedLines("", "one two", holding("one two\n")), undefined);
  assert.equal(await withPastedLines("", "one two", holding("three\nfour")), undefined);
});

test("typing and deleting do not read the clipboard", async () => {
  const unread = () => assert.fail("The clipboard was read.");
  assert.equal(await withPastedLines("one tw", "one two", unread), undefined);
  assert.equal(await withPastedLines("one and two", "one two", unread), undefined);
  assert.equal(await withPastedLines("", "word", unread), undefined);
});
