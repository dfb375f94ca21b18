import * as path from "node:path";
import type { Frame, TurnReply } from "../protocol";
import { actionRow, FAILED, inputRow, PASSED, placeRow, Row, textRow } from "../rows";
import { takesCommands } from "../skills/abilities";
import { duration, oneLine } from "../text";
import { exampleOf } from "./plan";
import {
  errorText,
  functionOf,
  isOfCommand,
  printedIn,
  resultText,
  verdict,
  type Run,
  type Traced,
} from "./run";

/** The Last Run view: for each turn its prompt, the tree of its calls, then its result or its error. */
export function runRows(run: Run): Row[] {
  const { turns, plan, manner, ending } = run;
  const below = new Map<number | null, Traced[]>();
  for (const call of run.calls.values()) below.set(call.parent, [...(below.get(call.parent) ?? []), call]);
  const rowsOf = ({ input, reply }: Run["turns"][number], at: number) => [
    inputRow(input.prompt, takesCommands(plan.skill)),
    ...(input.context ? [textRow("Context", "json", JSON.stringify(input.context, null, 2), "json")] : []),
    ...(below.get(null) ?? [])
      .filter(({ turn }) => Math.max(turn, 1) === at + 1)
      .map((call) => callRow(call, below)),
    ...(reply ? (isOfCommand(reply) ? commandRows(run, at, reply) : [outcomeRow(reply)]) : []),
    ...(!reply && typeof ending === "object" ? [new Row("Not run", "circle-slash")] : []),
  ];
  const rows = turns.flatMap((turn, at) => {
    if (turns.length === 1) return rowsOf(turn, at);
    const { prompt, skillName } = turn.input;
    const row = new Row(
      `Turn ${at + 1}${skillName ? ` of ${skillName}` : ""}`,
      "comment-discussion",
      oneLine(prompt),
    );
    // The prompt editor shows the earlier turns already.
    return row.with(rowsOf(turn, at), manner !== "by turns" || at === turns.length - 1);
  });
  return [...rows, ...endRows(run)];
}

function callRow(call: Traced, below: Map<number | null, Traced[]>): Row {
  const { kind, name, prompt, reply, error, offered, pending, messages, failure } = call;
  const [label, icon] = {
    model: ["Model call", "sparkle"] as const,
    skill: ["Skill call", "zap"] as const,
    planner: ["Planner", "type-hierarchy"] as const,
    step: ["Step", "debug-step-over"] as const,
    host: ["Host call", "plug"] as const,
  }[kind];
  const earlier = messages?.slice(0, -1) ?? [];
  const inner = (below.get(call.id) ?? []).map((child) => callRow(child, below));
  const description = pending ? name : `${name} · ${duration(call.durationMs)}`;
  return new Row(label, pending ? "loading~spin" : error ? FAILED : icon, description).with(
    [
      ...earlier.map(({ role, content }) => textRow(`Sent as ${role}`, "arrow-right", content)),
      offered ? textRow("Offered", "tools", offered.join(", ")) : textRow("Request", "arrow-right", prompt),
      ...inner,
      ...(error
        ? [
            textRow("Error", FAILED, failure?.stack ?? error).with(
              failure?.frames.map((it) => frameRow(it)) ?? [],
            ),
          ]
        : reply === null
          ? []
          : [textRow("Reply", "arrow-left", reply)]),
    ],
    // Inside a tree, the texts of every leaf would bury its shape.
    call.parent === null || inner.length > 0 || error !== null,
  );
}

function endRows(run: Run): Row[] {
  const { ending: reply, plan, manner } = run;
  if (typeof reply === "string") return [textRow("Stopped", FAILED, reply)];
  if (!reply) return [new Row("Running…", "loading~spin"), actionRow("Cancel", "debug-stop", "cancelRun")];
  const place = plan.scratch ? "in a scratch copy" : "in the project";
  const example = exampleOf(plan);
  const modelFailed =
    reply.error?.phase === "action" &&
    reply.calls.some(({ kind, name, error }) => kind === "model" && error && name !== "scripted");
  return [
    ...(example === undefined ? [] : [new Row("Example", "beaker", example)]),
    ...(modelFailed ? [actionRow("Configure model…", "gear", "configureModel")] : []),
    ...(reply.changedFiles.length > 0
      ? [textRow("Changed in the copy", "files", reply.changedFiles.join("\n"))]
      : []),
    ...reply.notes.map((note) => textRow("Note", "info", note)),
    new Row(
      duration(reply.durationMs),
      "watch",
      isOfCommand(reply) ? place : `${place} · ${reply.engine} engine`,
    ),
    ...(reply.error && reply.error.phase !== "action"
      ? []
      : [actionRow("Save as example…", "save", "saveExample")]),
    ...(manner === "by turns" ? [] : [actionRow("Change or continue…", "edit", "editLastRun")]),
  ];
}

/** A command's result is its standard output, so that has one row. */
function commandRows(run: Run, at: number, reply: TurnReply): Row[] {
  const [stdout, stderr] = [printedIn(run, at, "stdout"), printedIn(run, at, "stderr")];
  return [
    ...(stdout || reply.ok ? [textRow("Output", "output", stdout)] : []),
    ...(stderr ? [textRow("Standard error", "output", stderr)] : []),
    reply.ok ? new Row(verdict(reply), PASSED, "exit code 0") : outcomeRow(reply),
  ];
}

function outcomeRow(reply: TurnReply): Row {
  const { result, error } = reply;
  if (!error)
    return textRow("Result", PASSED, resultText(result), typeof result === "string" ? "txt" : "json");
  const icon = error.phase === "cancelled" ? "circle-slash" : FAILED;
  return textRow(verdict(reply), icon, errorText(error)).with(
    error.frames.map((frame) => frameRow(frame, reply)),
  );
}

function frameRow(frame: Frame, reply?: TurnReply): Row {
  const { location } = frame;
  const place = `${decodeURIComponent(path.posix.basename(location.uri))}:${location.range.start.line + 1}`;
  return placeRow(functionOf(frame, reply), "debug-stackframe", place, location);
}
