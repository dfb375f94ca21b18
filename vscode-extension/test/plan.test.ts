import assert from "node:assert/strict";
import { test } from "node:test";
import { planFor, requestOf } from "../src/run/plan";
import { skill, skillMd } from "./samples";

const echo = skill("echo");

test("an example and a command run in a scratch copy, and a typed prompt in the project", () => {
  assert.deepEqual(planFor(echo, { prompt: "17", example: "closes" }), {
    skill: echo,
    example: "closes",
    scratch: true,
  });
  assert.equal(planFor(skillMd("rows"), { prompt: "ls" }).scratch, true);
  assert.equal(planFor(echo, { prompt: "17" }).scratch, false);
});

test("a changed example keeps its surroundings and its replies, and asks no real model", () => {
  const turns = [{ prompt: "a", context: { n: 1 }, replies: ["yes"] }, { prompt: "b" }];
  assert.deepEqual(requestOf({ skill: echo, example: "talks", scratch: true, turns }), {
    ...turns[0],
    skill: echo.uri,
    example: "talks",
    scratch: true,
    then: [{ prompt: "b" }],
    live: false,
  });
});

test("what the user removed does not come back from the example", () => {
  const { context, then, live } = requestOf({
    skill: echo,
    example: "talks",
    scratch: true,
    turns: [{ prompt: "" }],
  });
  assert.deepEqual([context, then, live], [{}, [], true]);
});

test("in the project, an example's files are not put in place", () => {
  assert.equal(requestOf({ skill: echo, example: "talks", scratch: false, turns: [] }).example, undefined);
});

test("with no example, a scratch copy gives the context of the file's defaults", () => {
  assert.equal(requestOf({ skill: echo, scratch: true, turns: [{ prompt: "a" }] }).context, undefined);
});
