import assert from "node:assert/strict";
import { test } from "node:test";
import type { RunError, RunReply } from "../src/protocol";
import type { Row } from "../src/rows";
import { runRows } from "../src/run/rows";
import { canContinue } from "../src/run/run";
import { call, location, reply, run, skill, skillMd } from "./samples";

const input = { prompt: "hi" };

function outline(rows: Row[], indent = ""): string[] {
  return rows.flatMap(({ label, children, isExpanded }) => [
    indent + label,
    ...(isExpanded ? outline(children, `${indent}  `) : []),
  ]);
}

function failure(phase: string, fields: Partial<RunError> = {}): RunError {
  return { phase, name: null, message: "not today", frames: [], ...fields };
}

test("calls form a tree, whose leaves are folded", () => {
  const calls = [
    call(1, "planner", { offered: ["echo"] }),
    call(2, "step", { parent: 1, reply: null }),
    call(3, "skill", { parent: 2 }),
    call(4, "model", { parent: 2, error: "refused" }),
  ];
  assert.deepEqual(outline(runRows(run([{ input, reply: reply({ result: "done", calls }) }]))), [
    "Prompt",
    "Planner",
    "  Offered",
    "  Step",
    "    Request",
    "    Skill call",
    "    Model call",
    "      Request",
    "      Error",
    "  Reply",
    "Result",
    "12 ms",
    "Save as example…",
    "Change or continue…",
  ]);
});

test("each turn has its own calls, and the first has the set-up's too", () => {
  const calls = [call(1, "model", { turn: 0 }), call(2, "skill", { turn: 1 }), call(3, "model", { turn: 2 })];
  const turn = { input, reply: reply({ result: 1, calls }) };
  const turns = runRows(run([turn, turn], { manner: "by turns" })).slice(0, 2);
  assert.deepEqual(
    turns.map(({ label, isExpanded, children }) => [label, isExpanded, children.map((row) => row.label)]),
    [
      ["Turn 1", false, ["Prompt", "Model call", "Skill call", "Result"]],
      ["Turn 2", true, ["Prompt", "Model call", "Result"]],
    ],
  );
});

test("an example's turns each stand beside their own result", () => {
  const turns = [
    { input: { prompt: "one" }, reply: reply({ result: "first" }) },
    { input: { prompt: "two", skillName: "other" }, reply: reply({ error: failure("action") }) },
    { input: { prompt: "three" } },
  ];
  const rows = runRows(run(turns, { plan: { skill: skill("echo"), example: "talks", scratch: true } }));
  assert.deepEqual(
    rows
      .slice(0, 4)
      .map(({ label, description, children }) => [label, description, children.at(-1)?.description]),
    [
      ["Turn 1", "one", "first"],
      ["Turn 2 of other", "two", "not today"],
      ["Turn 3", "three", undefined],
      ["Example", "talks", undefined],
    ],
  );
  assert.deepEqual(outline(rows.slice(2, 3)), ["Turn 3", "  Prompt", "  Not run"]);
});

test("a called skill that throws leads to its line", () => {
  const place = location("file:///inner.mjs", 4);
  const thrown = { ...failure("action", { frames: [{ function: "action", location: place }] }), stack: "at" };
  const calls = [call(1, "skill", { error: "not today", failure: thrown })];
  const [, called] = runRows(run([{ input, reply: reply({ result: "done", calls }) }]));
  assert.deepEqual(called?.children[1]?.children[0]?.click, place);
});

test("a long text opens whole, and its tooltip says that it is cut", () => {
  const result = "a".repeat(5000);
  const [, row] = runRows(run([{ input, reply: reply({ result }) }]));
  assert.deepEqual(row?.click, { command: "cskill.ui.openText", args: ["Result.txt", result] });
  assert.match(row.tooltip ?? "", /a…\n\nClick to open all 5,000 characters\.$/);
});

test("a run can be cancelled until it has ended", () => {
  assert.deepEqual(outline(runRows(run([{ input }]))), ["Prompt", "Running…", "Cancel"]);
  assert.deepEqual(outline(runRows(run([{ input }], { ending: "It crashed." }))), ["Prompt", "Stopped"]);
});

test("a result opens whole, as JSON unless it is text", () => {
  const opened = (result: unknown) => runRows(run([{ input, reply: reply({ result }) }]))[1]?.click;
  const command = "cskill.ui.openText";
  assert.deepEqual(opened("a\nb"), { command, args: ["Result.txt", "a\nb"] });
  assert.deepEqual(opened([null]), { command, args: ["Result.json", "[\n  null\n]"] });
});

test("a failure leads to the line that threw", () => {
  const place = location("file:///my%20agent/my%20code.mjs", 8);
  const error = failure("action", { name: "RangeError", frames: [{ function: "refuse", location: place }] });
  const row = runRows(run([{ input, reply: reply({ error }) }]))[1];
  assert.equal(row?.label, "Failed in action");
  assert.equal(row.description, "RangeError: not today");
  assert.deepEqual(
    row.children.map(({ label, description, click }) => [label, description, click]),
    [["refuse", "my code.mjs:9", place]],
  );
});

test("what is offered after a failure follows from its phase and its calls", () => {
  const offers = (phase: string, error: string | null, name = "default") =>
    outline(
      runRows(
        run([{ input, reply: reply({ error: failure(phase), calls: [call(1, "model", { error, name })] }) }]),
      ),
    ).filter((label) => label.endsWith("…"));
  assert.deepEqual(offers("action", "no key"), [
    "Configure model…",
    "Save as example…",
    "Change or continue…",
  ]);
  assert.deepEqual(offers("action", null), ["Save as example…", "Change or continue…"]);
  assert.deepEqual(offers("action", "no reply is left", "scripted"), offers("action", null));
  assert.deepEqual(offers("cancelled", "cut short"), ["Change or continue…"]);
});

function commands(...replies: Partial<RunReply>[]): Row[] {
  const turns = replies.map((fields) => ({ input, reply: reply({ engine: "shell", ...fields }) }));
  return runRows(run(turns, { plan: { skill: skillMd("rows"), scratch: true } }));
}

const texts = (rows: Row[]) => rows.map(({ label, description }) => [label, description]);

test("a command's output is shown once, with its exit code and the files that it changed", () => {
  const rows = commands({ result: "2\n", stdout: "\u001b[1m2\u001b[0m\n", changedFiles: ["count.txt"] });
  assert.deepEqual(texts(rows).slice(0, 5), [
    ["Command", "hi"],
    ["Output", "2"],
    ["Finished", "exit code 0"],
    ["Changed in the copy", "count.txt"],
    ["12 ms", "in a scratch copy"],
  ]);
});

test("a command that fails has only its own output, and leads to its script", () => {
  const frames = [{ function: null, location: location("file:///count.py", 2) }];
  const error = failure("action", { name: "exit code 2", message: "", frames });
  const [, second] = commands({ stdout: "one" }, { stdout: "one", stderr: "usage", error });
  const rows = second?.children ?? [];
  assert.deepEqual(texts(rows), [
    ["Command", "hi"],
    ["Standard error", "usage"],
    ["Failed", "exit code 2"],
  ]);
  assert.deepEqual(texts(rows[2]?.children ?? []), [["(script)", "count.py:3"]]);
});

test("a command that lacks a package is not offered as an example", () => {
  assert.deepEqual(outline(commands({ error: failure("dependency") })), [
    "Command",
    "Needs what is not installed",
    "12 ms",
    "Change or continue…",
  ]);
});

test("a conversation goes on only after the very turns that it took, in the same place", () => {
  const open = run([{ input, reply: reply() }], { isOpen: true });
  const same = { ...open.plan, turns: [input] };
  assert.equal(canContinue(open, same), true);
  for (const other of [
    { scratch: true },
    { skill: skill("other") },
    { turns: [{ ...input, context: { a: 1 } }] },
    { turns: [{ ...input, replies: [] }] },
    { turns: [] },
  ])
    assert.equal(canContinue(open, { ...same, ...other }), false);
  assert.equal(canContinue({ ...open, isOpen: false }, same), false);
});
