import assert from "node:assert/strict";
import { test } from "node:test";
import type { Proposal } from "../src/changes/proposal";
import { findingRows, proposalRow } from "../src/changes/rows";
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
