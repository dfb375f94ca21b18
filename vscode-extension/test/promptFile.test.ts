import assert from "node:assert/strict";
import { test } from "node:test";
import {
  cellsOf,
  parsePromptFile,
  promptFileText,
  skillMeant,
  turnsOf,
  type Cell,
} from "../src/run/promptFile";
import { skill } from "./samples";

const prompt = (text: string): Cell => ({ kind: "prompt", text });
const context = (text: string): Cell => ({ kind: "context", text });

test("a file of the first version is read whole, and runs in a scratch copy", () => {
  const file = {
    skill: "file:///skills/echo",
    cells: [context("{}"), { kind: "note", text: "# Why" }, prompt("a\nb")],
  };
  const text = `${JSON.stringify({ version: 1, ...file }, null, 2)}\n`;
  assert.deepEqual(parsePromptFile(text), { ...file, scratch: true });
});

test("a file keeps its example and where it runs", () => {
  for (const scratch of [true, false]) {
    const file = { skill: "skills/echo", example: "talks", scratch, cells: [prompt("a")] };
    assert.deepEqual(parsePromptFile(promptFileText(file)), file);
  }
});

test("a file finds its skill in another checkout and from another workspace folder, or none", () => {
  const at = (path: string) => skill("echo", { path, uri: `file:///my%20work/${path}` });
  const [one, two] = [at("one/skills/echo"), at("two/skills/echo")];
  const meant = (stored: string, file = "untitled:1", skills = [one, two]) =>
    skillMeant(stored, file, skills);
  assert.equal(meant(two.uri), two);
  assert.equal(meant("two/skills/echo"), two);
  assert.equal(meant("file:///home/ada/shop/two/skills/echo"), two);
  assert.equal(meant("skills/echo", "file:///my%20work/two/a.cskill-prompts"), two);
  assert.equal(meant("skills/echo"), undefined);
  assert.equal(meant("three/skills/echo", undefined, [one]), undefined);
  const root = skill("echo", { path: ".", uri: "file:///echo" });
  assert.equal(meant(".", undefined, [one, root]), root);
});

test("an empty file has a context and a prompt to fill in", () => {
  assert.deepEqual(parsePromptFile(" \n"), { scratch: true, cells: [context("{}"), prompt("")] });
});

test("a newer or a foreign file is refused", () => {
  assert.throws(() => parsePromptFile('{"version": 3, "cells": []}'), /Upgrade the extension/);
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

test("replies in any cell keep the real model from every turn", () => {
  const cells: Cell[] = [prompt("one"), { kind: "replies", text: '["yes"]' }, prompt("two"), prompt("three")];
  assert.deepEqual(turnsOf(cells, 0), [{ index: 0, turn: { prompt: "one", replies: [] } }]);
  assert.deepEqual(
    turnsOf(cells).map(({ turn }) => turn.replies),
    [[], ["yes"], undefined],
  );
  assert.throws(() => turnsOf([{ kind: "replies", text: '"yes"' }]), /Replies are a JSON list/);
});

test("the turns of a run become cells that give the same turns", () => {
  const turns = [
    { prompt: "a", context: { n: 1 }, replies: ["x", { answer: "y" }] },
    { prompt: "b", context: { n: 2, m: 1 }, skillName: "other" },
    { prompt: "c", context: { n: 1 }, replies: [] },
  ];
  const cells = cellsOf(turns);
  assert.deepEqual(
    cells.map(({ kind }) => kind),
    ["context", "replies", "prompt", "context", "prompt", "replies", "prompt"],
  );
  assert.deepEqual(
    turnsOf(cells).map(({ turn }) => turn),
    turns,
  );
});
