// What the extension uses of docs/protocol.md.
import { NotificationType, RequestType, type Location } from "vscode-languageclient/node";

export const PROTOCOL = 1;

export interface Experimental {
  cskill?: { protocol?: number };
}

export type SkillState = "ready" | "broken" | "stale" | "not-generated";

export interface Example {
  name: string;
  prompt: string;
  location: Location;
}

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
  examples: Example[];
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
  kind: "model" | "skill";
  name: string;
  prompt: string;
  reply: string | null;
  error: string | null;
  durationMs: number;
}

export interface RunReply {
  id: string;
  ok: boolean;
  result?: unknown;
  error?: RunError;
  engine: string;
  truncated: boolean;
  calls: Call[];
  notes: string[];
  durationMs: number;
}

export interface ExampleResult {
  name: string;
  ok: boolean;
  durationMs: number;
  message?: string;
  expected?: string;
  actual?: string;
  run: { stdout: string; stderr: string; error?: { stack: string } };
}

export type RunEvent = { id: string } & (
  | { kind: "stdout" | "stderr"; text: string }
  | { kind: "inspector"; url: string }
  | ({ kind: "example" } & ExampleResult)
  | Call
);

export interface Preview {
  id: string;
  files: { uri: string; path: string; before: string | null; after: string }[];
}

export interface GenerateOutcome {
  written: string[];
  restored: string[];
  error: string | null;
  /** Files that the user chose not to have replaced; after a dry run, those that will be asked about. */
  protected: unknown[];
  /** `examples` is how many passed; null if they were not run. */
  verified: { examples: number | null } | null;
  calls: number;
  inputTokens: number;
  outputTokens: number;
  notes: string[];
}

export interface GenerateReply {
  skills: [GenerateOutcome];
  preview?: Preview;
}

export interface GenerateOptions {
  force?: boolean;
  targets?: string[];
}

/** The argument of a command in a lens or a code action. */
export interface Invocation extends GenerateOptions {
  skill: string;
  example?: string;
  examples?: string[];
  background?: boolean;
}

export type SkillForm = "javascript" | "spec" | "python";

export interface Commands {
  "cskill.run": {
    argument: { skill: string; prompt: string; example?: string; inspect: boolean };
    reply: RunReply;
  };
  "cskill.saveExample": { argument: { id: string; name: string }; reply: { location: Location } };
  "cskill.test": { argument: { skill: string; examples: string[] }; reply: { ok: boolean } };
  "cskill.generate": { argument: GenerateOptions & { skill: string; dryRun: true }; reply: GenerateReply };
  "cskill.applyPreview": { argument: { preview: string }; reply: GenerateReply };
  "cskill.discardPreview": { argument: { preview: string }; reply: unknown };
  "cskill.undoGenerate": { argument: { skill: string }; reply: GenerateReply };
  "cskill.new": { argument: { name: string; folder: string; form: SkillForm }; reply: { open: string } };
}

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

export interface CompletionParams {
  messages: Message[];
}

export interface Completion {
  text: string;
}

export const SkillsRequest = new RequestType<object, { skills: Skill[] }, void>("cskill/skills");
export const SkillsChangedNotification = new NotificationType<unknown>("cskill/skillsChanged");
export const RunEventNotification = new NotificationType<RunEvent>("cskill/runEvent");
export const CompleteRequest = new RequestType<CompletionParams, Completion, void>("cskill/complete");
