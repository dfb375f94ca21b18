// What the extension uses of docs/protocol.md.
import {
  NotificationType,
  RequestType,
  type CompletionList,
  type FileEvent,
  type Hover,
  type Location,
  type Position,
} from "vscode-languageclient/node";

export type SkillState = "ready" | "broken" | "needs-install" | "stale" | "not-generated";

export interface Example {
  name: string;
  prompt: string;
  location: Location;
}

export interface Problem {
  message: string;
  location: Location;
}

/** Also a whole agent, whose kind is `agent` and whose folder is `skills`. */
export interface Skill {
  name: string;
  kind: string;
  uri: string;
  path: string;
  descriptor: string;
  entry: string | null;
  state: SkillState;
  errors: number;
  warnings: number;
  specs: number;
  stale: number;
  /** False for a `SKILL.md` that is all prose. */
  runs: boolean;
  hasCode: boolean;
  plans: boolean;
  /** The URIs of the skills that its lists name. */
  allows: string[];
  firstProblem: Location | null;
  examples: Example[];
  exampleProblems: Problem[];
}

export interface Frame {
  function: string | null;
  location: Location;
}

export interface RunError {
  phase: string;
  name: string | null;
  message: string;
  frames: Frame[];
}

export interface Call {
  kind: "model" | "skill" | "planner" | "step" | "host";
  name: string;
  prompt: string;
  reply: string | null;
  error: string | null;
  durationMs: number;
  id: number;
  parent: number | null;
  /** 0 for a call that the set-up made. */
  turn: number;
  offered: string[] | null;
  /** All that a model was sent. */
  messages?: { role: string; content: string }[];
  /** What a skill threw. */
  failure?: RunError & { stack: string };
}

export interface Turn {
  prompt: string;
  context?: Record<string, unknown>;
  /** What the model answers, as in `examples.toml`. */
  replies?: unknown[];
  /** For a later turn that another skill takes. */
  skillName?: string;
}

export interface TurnReply {
  ok: boolean;
  /** From 1. */
  turn: number;
  /** It has either a result or an error. */
  result?: unknown;
  error?: RunError;
  engine: string;
  /** Of all turns so far. */
  stdout: string;
  stderr: string;
  notes: string[];
}

export interface RunReply extends TurnReply {
  /** Those that the same request took before this one. */
  earlierTurns: TurnReply[];
  truncated: boolean;
  calls: Call[];
  durationMs: number;
  /** In a scratch copy, once the run has ended. */
  changedFiles: string[];
  /** Whether the run waits for a next turn. */
  open: boolean;
}

export type ExampleResult = {
  name: string;
  durationMs: number;
  run: { stdout: string; stderr: string };
} & ({ ok: true } | { ok: false; message: string; expected: string; actual: string; stack?: string });

export interface TestReply {
  skills: [{ examples: ExampleResult[]; problems: { message: string; line: number }[] }];
  /** Only with `update`. */
  updated?: { diff: string; notes: string[] }[];
  /** Only with `coverage`: for each file's URI, how often each line ran. */
  lineCounts?: Record<string, Record<string, number>>;
}

export interface TestOptions {
  coverage?: boolean;
  update?: boolean;
  inspect?: boolean;
  watch?: boolean;
  changes?: FileEvent[];
}

export interface Inspector {
  url: string;
  /** For a run in a scratch copy, the folder that stands for the root of the disk. */
  scratch: string | null;
}

export type RunEvent = { id: string } & (
  | { kind: "stdout" | "stderr"; text: string }
  | ({ kind: "inspector" } & Inspector)
  | ({ kind: "example" } & ExampleResult)
  | { kind: "began"; call: Call }
  | (Omit<Call, "id"> & { call: number })
);

export interface Preview {
  id: string;
  files: { uri: string; path: string; before: string | null; after: string; movedFrom?: string }[];
}

export interface GenerateOutcome {
  written: string[];
  error: string | null;
  /** After a dry run, the files that will be asked about. */
  protected: { path: string }[];
  /** The modules that nothing ties to their specs. */
  untracked: string[];
  /** After a failure, the text that did not pass. `file` is a path outside the workspace. */
  rejected: { path: string; file: string }[];
  accepted: string[];
  calls: number;
  inputTokens: number;
  outputTokens: number;
  notes: string[];
}

/** Of a command that may replace somebody's work. */
export interface Replacing {
  /** What to ask the user, if it stopped at that work. */
  question: string | null;
  /** The open files whose unsaved text was replaced on disk. */
  givenUp: { uri: string; copy: string }[];
}

export interface GenerateReply extends Replacing {
  skills: [GenerateOutcome];
  preview?: Preview;
  /** Sentences on how far the result can be trusted. */
  evidence: string[];
  /** Its error is that a model call failed. */
  modelFailed: boolean;
}

export interface Undone {
  restored: string[];
  /** Those of them that the change had added. */
  removed: string[];
}

export interface UndoReply extends Replacing, Undone {
  /** What made the change, such as `migrate` or `run --save`. */
  command: string;
  notes: string[];
  error: string | null;
}

export interface MigrateReply {
  changed: string[];
  /** After an undo. */
  removed?: string[];
  /** A stored proposal may have no `cause`. */
  manual: (Problem & { path: string; line: number; cause?: string })[];
  /** Sentences on the examples that vouch for it. */
  evidence: string[];
  notes: string[];
  preview?: Preview;
}

/** A promise of the descriptor that the skill did not keep, or a documented command that fails. */
export interface Finding extends Problem {
  prompt: string;
  path: string;
  line: number;
}

export interface DraftReply {
  /** `uri` is that of its `examples.toml`. */
  skills: [{ examples: string[]; findings: Finding[]; error: string | null; uri: string }];
  /** Sentences on what was added, or on what the skill lacks. */
  evidence: string[];
  preview?: Preview;
}

export interface GenerateOptions {
  force?: boolean;
  targets?: string[];
}

/** A command line from the text of a `SKILL.md` skill. */
export interface DocumentedCommand {
  prompt: string;
  /** It has a placeholder, which the user must fill in. */
  edit?: boolean;
}

/** The argument of a command in a lens or a code action. */
export interface Invocation extends GenerateOptions, Partial<DocumentedCommand> {
  skill: string;
  example?: string;
  examples?: string[];
  coverage?: boolean;
  update?: boolean;
  background?: boolean;
}

export interface SkillShape {
  kind: "cskill" | "oskill" | "skill";
  form?: "javascript" | "spec" | "python";
}

interface OfPreview {
  preview: string;
  skill: string;
  specs: boolean;
}

export interface Consent {
  ask: false;
  force: boolean;
}

export interface Commands {
  "cskill.run": {
    argument: Partial<Turn> & {
      skill: string;
      example?: string;
      then?: Turn[];
      live?: boolean;
      inspect?: boolean;
      scratch?: boolean;
      open?: boolean;
      dryRun?: true;
    };
    /** A dry run has only the `turns` of its example. */
    reply: RunReply & { turns?: Turn[] };
  };
  "cskill.nextTurn": {
    argument: Turn | { id: string; dryRun: true };
    /** A dry run has only `outdated`. */
    reply: RunReply & { outdated?: string[] };
  };
  "cskill.endRun": { argument: { id: string }; reply: unknown };
  "cskill.saveExample": {
    argument: { id: string; name?: string; dryRun?: true };
    reply: { location: Location };
  };
  "cskill.test": { argument: TestOptions & { skill: string; examples: string[] }; reply: TestReply };
  "cskill.draft": { argument: { skill: string; dryRun?: true; preview?: string }; reply: DraftReply };
  "cskill.generate": { argument: GenerateOptions & { skill: string; dryRun: true }; reply: GenerateReply };
  "cskill.acceptCode": { argument: { skill: string; targets: string[] }; reply: GenerateReply };
  "cskill.spec": Commands["cskill.generate"];
  "cskill.applyPreview": { argument: OfPreview & Consent; reply: GenerateReply };
  "cskill.discardPreview": { argument: OfPreview; reply: unknown };
  "cskill.undoGenerate": { argument: { skill: string } & Consent; reply: GenerateReply & Undone };
  "cskill.undo": { argument: ({ folder: string } | { skill: string }) & Consent; reply: UndoReply };
  "cskill.migrate": {
    argument: { folder: string; dryRun?: true; preview?: string; runExamples?: false; undo?: true };
    reply: MigrateReply;
  };
  "cskill.new": {
    argument: Partial<SkillShape> & { name: string; folder: string; dryRun?: true };
    /** A dry run has only `kind`, and only it has that. */
    reply: { open: string; notes: string[]; kind: SkillShape["kind"] };
  };
}

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
  images?: string[];
}

export interface CompletionParams {
  messages: Message[];
}

export interface Completion {
  text: string;
}

export const SkillsRequest = new RequestType<object, { skills: Skill[]; agents: Skill[] }, void>(
  "cskill/skills",
);
export const PromptRequest = new RequestType<
  { skill: string; text: string; position: Position },
  {
    completions: CompletionList;
    hover: Hover | null;
    definition: Location[];
    commands?: DocumentedCommand[];
  } | null,
  void
>("cskill/prompt");
export const SkillsChangedNotification = new NotificationType<unknown>("cskill/skillsChanged");
export const RunEventNotification = new NotificationType<RunEvent>("cskill/runEvent");
export const CompleteRequest = new RequestType<CompletionParams, Completion, void>("cskill/complete");
