// What the server might send, for tests that care about a few of the fields.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import type { TestContext } from "node:test";
import type { Call, RunReply, Skill, Turn } from "../src/protocol";
import type { Run } from "../src/run/run";

export function skill(name: string, fields: Partial<Skill> = {}): Skill {
  const uri = `file:///skills/${name}`;
  return {
    name,
    kind: "cskill",
    uri,
    path: `skills/${name}`,
    descriptor: `${uri}/cskill.md`,
    entry: `${uri}/src/index.mjs`,
    state: "ready",
    errors: 0,
    warnings: 0,
    specs: 0,
    stale: 0,
    runs: true,
    hasCode: true,
    plans: false,
    allows: [],
    firstProblem: null,
    examples: [],
    exampleProblems: [],
    ...fields,
  };
}

/** A `SKILL.md` skill with a script. */
export function skillMd(name: string, fields: Partial<Skill> = {}): Skill {
  return skill(name, { kind: "skill", entry: null, hasCode: false, ...fields });
}

export function call(id: number, kind: Call["kind"], fields: Partial<Call> = {}): Call {
  return {
    id,
    kind,
    name: kind,
    prompt: "asked",
    reply: "answered",
    error: null,
    durationMs: 5,
    parent: null,
    turn: 1,
    offered: null,
    ...fields,
  };
}

export function reply(fields: Partial<RunReply> = {}): RunReply {
  return {
    ok: !fields.error,
    turn: 1,
    earlierTurns: [],
    engine: "builtin",
    stdout: "",
    stderr: "",
    changedFiles: [],
    truncated: false,
    calls: [],
    notes: [],
    durationMs: 12,
    open: false,
    ...fields,
  };
}

export function run(turns: { input: Turn; reply?: RunReply }[], fields: Partial<Run> = {}): Run {
  const ending = turns.findLast((turn) => turn.reply)?.reply;
  const calls = new Map(ending?.calls.map((one) => [one.id, one]));
  const plan = { skill: skill("echo"), scratch: false };
  return { id: "1", plan, manner: "whole", turns, calls, ending, isOpen: false, ...fields };
}

export function location(uri: string, line: number) {
  const start = { line, character: 0 };
  return { uri, range: { start, end: start } };
}

/** A folder that lasts as long as the test. Its files may be run. */
export function folderWith(context: TestContext, ...files: string[]): string {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "cskill-test-"));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  for (const file of files.map((name) => path.join(folder, name))) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, "", { mode: 0o755 });
  }
  return folder;
}
