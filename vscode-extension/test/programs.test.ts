import assert from "node:assert/strict";
import * as os from "node:os";
import * as path from "node:path";
import { test } from "node:test";
import { hasMarkerAbove } from "../src/server/markers";
import { namedProgram, onPath, programFile, runProgram } from "../src/server/programs";
import { folderWith } from "./samples";

const workspace = path.resolve("/workspace");

test("a setting's relative path names a program only in a trusted workspace", () => {
  for (const setting of ["bin/cskill", "./bin/cskill", "${workspaceFolder}/bin/cskill"]) {
    assert.equal(namedProgram(setting, workspace), path.join(workspace, "bin/cskill"));
    assert.equal(namedProgram(setting, undefined), undefined);
  }
});

test("a bare name, or a path from the root or the home folder, needs no workspace", () => {
  assert.equal(namedProgram("", workspace), undefined);
  assert.equal(namedProgram("cskill", undefined), "cskill");
  assert.equal(namedProgram(workspace, undefined), workspace);
  for (const home of ["~", "${userHome}"])
    assert.equal(namedProgram(`${home}/cskill`, undefined), `${os.homedir()}/cskill`);
});

test("PATH is searched in order, but for its relative entries", (context) => {
  const program = programFile("cskill");
  const folder = folderWith(context, `a/${program}`, `b/${program}`, `near/${program}`, `c/${program}/file`);
  const [a, b, c] = ["a", "b", "c"].map((name) => path.join(folder, name));
  const { PATH } = process.env;
  context.after(() => (process.env.PATH = PATH));
  process.env.PATH = [path.relative(".", path.join(folder, "near")), c, b, a].join(path.delimiter);

  assert.deepEqual(
    onPath("cskill"),
    ["b", "a"].map((name) => path.join(folder, name, program)),
  );
});

test("a failed program is logged whole, and its last complaint is the reason", async () => {
  const lines: string[] = [];
  const script = "console.log('out'); console.error('first\\nlast'); process.exitCode = 1";
  const running = runProgram(
    process.execPath,
    ["-e", script],
    { info: (line) => lines.push(line) },
    new AbortController().signal,
  );

  await assert.rejects(running, { message: "last" });
  assert.equal(lines.at(-1), "out\nfirst\nlast");
});

test("a file calls for a server if it lies in a skill that is no dependency", (context) => {
  const folder = folderWith(context, "echo/cskill.md", "echo/node_modules/other/SKILL.md", "notes/README.md");
  assert.equal(hasMarkerAbove(path.join(folder, "echo/src/deep/index.mjs")), true);
  assert.equal(hasMarkerAbove(path.join(folder, "echo/node_modules/other/run.py")), false);
  assert.equal(hasMarkerAbove(path.join(folder, "notes/README.md")), false);
});
