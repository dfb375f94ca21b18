import * as vscode from "vscode";
import { messageOf } from "../errors";
import { toLocation } from "../locations";
import { notify, reportingErrors } from "../messages";
import type { ExampleResult, RunEvent, Skill, TestOptions, TestReply } from "../protocol";
import { attachDebugger } from "../run/debugger";
import type { Executor } from "../server/execute";

/** The id of the item that stands for the mistakes in a skill's examples. */
export const PROBLEMS = "problems";

export function exampleId(name: string): string {
  return `example ${name}`;
}

export interface Batch {
  skill: Skill;
  items: vscode.TestItem[];
}

const measured = new WeakMap<vscode.FileCoverage, vscode.StatementCoverage[]>();

/** One run in the Test Explorer, skill by skill. */
export class TestSession {
  private created: vscode.TestRun | undefined;
  private readonly cancellation = new vscode.CancellationTokenSource();
  /** By URI, then by line. A helper counts for every skill that loads it. */
  private readonly counts = new Map<string, Map<number, number>>();

  constructor(
    private readonly executor: Executor,
    private readonly create: () => vscode.TestRun,
    private readonly options: TestOptions,
    private readonly restart: () => Promise<void>,
    private readonly token?: vscode.CancellationToken,
  ) {}

  static linesOf(file: vscode.FileCoverage): vscode.StatementCoverage[] {
    return measured.get(file) ?? [];
  }

  async run(batches: Batch[]): Promise<void> {
    const listener = this.token?.onCancellationRequested(() => this.cancellation.cancel());
    // After a change, the server says which examples are due. There may be none, and then no run is shown.
    if (!this.options.changes)
      for (const item of batches.flatMap(({ items }) => items)) this.shown.enqueued(item);
    try {
      for (const batch of batches) {
        if (!this.cancellation.token.isCancellationRequested) await this.runBatch(batch);
      }
      for (const [uri, counts] of this.counts) {
        const lines = [...counts].map(
          ([line, count]) => new vscode.StatementCoverage(count, new vscode.Position(line - 1, 0)),
        );
        const file = vscode.FileCoverage.fromDetails(vscode.Uri.parse(uri), lines);
        measured.set(file, lines);
        this.shown.addCoverage(file);
      }
    } finally {
      listener?.dispose();
      this.created?.end();
    }
  }

  private get shown(): vscode.TestRun {
    if (!this.created) {
      this.created = this.create();
      this.created.token.onCancellationRequested(() => this.cancellation.cancel());
    }
    return this.created;
  }

  private async runBatch({ skill, items }: Batch): Promise<void> {
    const { options, cancellation } = this;
    const pending = new Map(items.filter(({ id }) => id !== PROBLEMS).map((item) => [item.label, item]));
    for (const item of items.filter(({ id }) => id === PROBLEMS)) {
      const lines = skill.exampleProblems.map(({ message }) => `ERROR   ${skill.name}: ${message}\n`);
      this.shown.appendOutput(forTerminal(lines.join("")), undefined, item);
      this.shown.errored(
        item,
        skill.exampleProblems.map(({ message, location }) => messageAt(message, toLocation(location))),
      );
    }
    if (pending.size === 0) return;
    if (!options.changes) for (const item of pending.values()) this.shown.started(item);
    const isCancelled = () => cancellation.token.isCancellationRequested;
    const take = (result: ExampleResult) => {
      const item = pending.get(result.name);
      if (item && pending.delete(result.name)) report(this.shown, item, result);
    };
    const onEvent = (event: RunEvent) => {
      // An example that is updated counts as passed only in the reply.
      if (event.kind === "example" && !options.update && !isCancelled()) take(event);
      if (event.kind !== "inspector") return;
      const controls = { stop: () => cancellation.cancel(), restart: this.restart };
      void reportingErrors(() => attachDebugger(skill, event, controls, this.shown));
    };
    // While the file is open, its Undo takes the update back.
    if (options.update && items[0]?.uri) await vscode.window.showTextDocument(items[0].uri);
    try {
      const argument = { skill: skill.uri, examples: [...pending.keys()], ...options };
      const reply = await this.executor.execute("cskill.test", argument, {
        token: cancellation.token,
        onEvent,
      });
      reply.skills[0].examples.forEach(take);
      this.conclude(reply, [...pending.values()]);
    } catch (error) {
      for (const item of pending.values()) {
        if (isCancelled()) this.shown.skipped(item);
        else this.shown.errored(item, messageAt(messageOf(error), placeOf(item)));
      }
    }
  }

  private conclude({ skills, updated = [], lineCounts = {} }: TestReply, notRun: vscode.TestItem[]): void {
    for (const item of notRun) {
      const problem = skills[0].problems.find(({ line }) => line - 1 === item.range?.start.line);
      if (problem || !this.options.changes) {
        this.shown.errored(item, messageAt(problem?.message ?? "The example was not run.", placeOf(item)));
      }
    }
    for (const { diff, notes } of updated) {
      this.shown.appendOutput(forTerminal(`${diff}\n`));
      for (const note of notes) notify("Warning", note);
    }
    for (const [uri, lines] of Object.entries(lineCounts)) {
      const counts = this.counts.get(uri) ?? new Map<number, number>();
      for (const [line, count] of Object.entries(lines))
        counts.set(Number(line), (counts.get(Number(line)) ?? 0) + count);
      this.counts.set(uri, counts);
    }
  }
}

function report(run: vscode.TestRun, item: vscode.TestItem, result: ExampleResult): void {
  const heading = `${result.ok ? "passed" : "FAILED"}  ${item.parent?.label ?? ""}: ${item.label}\n`;
  run.appendOutput(forTerminal(heading + result.run.stdout + result.run.stderr), undefined, item);
  if (result.ok) {
    run.passed(item, result.durationMs);
    return;
  }
  const { stack } = result;
  const message = messageAt(stack ? `${result.message}\n${stack}` : result.message, placeOf(item));
  // The editor shows a diff in place of the message, which would hide the stack.
  if (!stack) {
    message.expectedOutput = result.expected;
    message.actualOutput = result.actual;
    message.contextValue = "cskill.mismatch";
  }
  run.failed(item, message, result.durationMs);
}

function messageAt(text: string, location: vscode.Location | undefined): vscode.TestMessage {
  return Object.assign(new vscode.TestMessage(text), { location });
}

function placeOf({ uri, range }: vscode.TestItem): vscode.Location | undefined {
  return uri && range && new vscode.Location(uri, range);
}

function forTerminal(text: string): string {
  return text.replace(/\r?\n/g, "\r\n");
}
