import assert from "node:assert/strict";
import { test } from "node:test";
import type { Proposal } from "../src/changes/proposal";
import { findingRows, manualRows, proposalRow, undoneReport } from "../src/changes/rows";
import { location } from "./samples";

test("a proposal lists its verdicts, its files and what is left for the user", () => {
  const step = location("file:///host.mjs", 0);
  const file = { uri: "file:///a", before: "old", after: "new" };
  const proposal: Proposal = {
    id: "7",
    kind: "migration",
    subject: "file:///",
    name: "shop",
    title: "Migration of shop",
    preview: {
      id: "3",
      files: [
        { ...file, path: "edited" },
        { ...file, path: "added", before: null },
        { ...file, path: "moved", movedFrom: "file:///b" },
      ],
    },
    facts: [],
    warnings: [],
    notes: [],
    manual: [{ message: "Use MainAgent.", path: "host.mjs", line: 1, location: step }],
  };

  const { description, children } = proposalRow(proposal);

  assert.equal(description, "shop · not written yet");
  assert.deepEqual(
    children.map(({ label, click }) => [label, click]),
    [
      ["Accept", { command: "cskill.ui.acceptPreview", args: ["7"] }],
      ["Reject", { command: "cskill.ui.rejectPreview", args: ["7"] }],
      ["edited", { command: "cskill.ui.openDiff", args: ["7", 0] }],
      ["added", { command: "cskill.ui.openDiff", args: ["7", 1] }],
      ["moved", { command: "cskill.ui.openDiff", args: ["7", 2] }],
      ["Left for you", undefined],
    ],
  );
  assert.deepEqual(
    children.slice(2, 5).map(({ icon }) => icon),
    ["diff-modified", "diff-added", "diff-renamed"],
  );
  assert.deepEqual(
    children[5]?.children.map(({ description, click }) => [description, click]),
    [["host.mjs:1", step]],
  );
});

test("a finding leads to the descriptor's line and to its prompt", () => {
  const promise = location("file:///cskill.md", 8);
  const finding = {
    message: "Refused:\nno such status",
    prompt: "{}",
    path: "cskill.md",
    line: 9,
    location: promise,
  };

  const [row] = findingRows([finding])[0]?.children ?? [];

  assert.deepEqual(
    [row?.label, row?.description, row?.click],
    ["Refused: no such status", "cskill.md:9", promise],
  );
  assert.deepEqual(row?.children[0]?.click, { command: "cskill.ui.openText", args: ["Prompt.txt", "{}"] });
  assert.deepEqual(findingRows([]), []);
  const [ofCommands] = findingRows([finding], true);
  assert.deepEqual(
    [ofCommands?.label, ofCommands?.children[0]?.children[0]?.label],
    ["Commands that fail", "Command"],
  );
});

test("places of one cause are told apart by their first words", () => {
  const step = (path: string) => ({ message: "Use MainAgent.", path, line: 1, location: location(path, 0) });
  const [cause] =
    manualRows(["app/skills/a/src/index.mjs", "app/skills/b/src/index.mjs"].map(step))[0]?.children ?? [];
  assert.deepEqual(
    cause?.children.map(({ label, description }) => [label, description]),
    [
      ["index.mjs:1", "a · Use MainAgent."],
      ["index.mjs:1", "b · Use MainAgent."],
    ],
  );
});

test("an undo tells removed files from restored ones", () => {
  const headline = (restored: string[], removed: string[]) => undoneReport({ restored, removed }).headline;
  assert.equal(headline(["a"], []), "Restored 1 file");
  assert.equal(headline(["a"], ["a"]), "Removed 1 file");
  assert.equal(headline(["a", "b", "c"], ["a"]), "Restored 2 files, removed 1 file");
});
