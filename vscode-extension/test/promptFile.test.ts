import assert from "node:assert/strict";
import { test } from "node:test";
import { cellsOf, parsePromptFile, promptFileText, turnsOf, type Cell } from "../src/run/promptFile";

const prompt = (text: string): Cell => ({ kind: "prompt", text });
const context = (text: string): Cell => ({ kind: "context", text });

test("a file of the first version is read, and written the same", () => {
  const file = {
    skill: "file:///skills/echo",
    cells: [context("{}"), { kind: "note", text: "# Why" }, prompt("a\nb")],
  };
  const text = `${JSON.stringify({ version: 1, ...file }, null, 2)}\n`;
  assert.deepEqual(parsePromptFile(text), file);
  assert.equal(promptFileText(parsePromptFile(text)), text);
});

test("an empty file has a context and a prompt to fill in", () => {
  assert.deepEqual(parsePromptFile(" \n"), { cells: [context("{}"), prompt("")] });
});

test("a newer or a foreign file is refused", () => {
  assert.throws(() => parsePromptFile('{"version": 2, "cells": []}'), /Upgrade the extension/);
  for (const text of ["null", "[]", '{"cells": [null]}', '{"cells": [{"text": 1}]}'])
    assert.throws(() => parsePromptFile(text), /not a file of prompts/);
});

test("each context adds to those above it, for the prompts below it", () => {
  const cells: Cell[] = [
    context(" "),
    prompt("one"),
    context('{"a": 1, "b": 1}'),
    { kind: "note", text: "no turn" },
    context('{"b": 2}'),
    prompt("two"),
  ];
  assert.deepEqual(turnsOf(cells), [
    { index: 1, turn: { prompt: "one" } },
    { index: 5, turn: { prompt: "two", context: { a: 1, b: 2 } } },
  ]);
});

test("a command is a turn too", () => {
  assert.deepEqual(turnsOf([{ kind: "command", text: "ls" }]), [{ index: 0, turn: { prompt: "ls" } }]);
});

test("a context must be a JSON object", () => {
  for (const text of ["[]", "null", '"a"', "{a: 1}"])
    assert.throws(() => turnsOf([context(text), prompt("hi")]), /A context is a JSON object/);
});

test("the turns of a run become cells, with a context only where it changes", () => {
  const turns = [
    { prompt: "a", context: { n: 1 } },
    { prompt: "b", context: { n: 1 } },
    { prompt: "c", context: { n: 2 } },
  ];
  const cells = cellsOf(turns);
  assert.deepEqual(
    cells.map(({ kind }) => kind),
    ["context", "prompt", "prompt", "context", "prompt"],
  );
  assert.deepEqual(
    turnsOf(cells).map(({ turn }) => turn),
    turns,
  );
});
