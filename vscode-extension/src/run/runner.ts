import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import { toLocation } from "../locations";
import { duration, messageOf, oneLine, reportingErrors, UserError } from "../messages";
import type { Frame, RunEvent, RunReply, Skill } from "../protocol";
import { saveFiles } from "../saving";
import type { Executor } from "../server/execute";
import { attachDebugger } from "./debugger";
import { askPrompt, type Input } from "./prompt";
import { errorText, resultText, verdict, type Run } from "./run";
import { RunView } from "./view";

/** Runs one skill at a time, and shows the run in its view and in an output panel. */
export class Runner implements vscode.Disposable {
  private readonly view = new RunView();
  private readonly output = vscode.window.createOutputChannel("Code Skills: Run");
  private last: Run | undefined;
  private cancellation: vscode.CancellationTokenSource | undefined;

  constructor(
    private readonly executor: Executor,
    private readonly memory: vscode.Memento,
  ) {}

  /** Runs the named example, or else asks for a prompt. */
  async run(skill: Skill, debug: boolean, example?: string): Promise<void> {
    const named = skill.examples.find(({ name }) => name === example);
    const input = named
      ? { prompt: named.prompt, example }
      : await askPrompt(skill, debug ? "Debug" : "Run", this.memory);
    if (input) await this.start(skill, input, debug);
  }

  async again(): Promise<void> {
    if (this.last) await this.start(this.last.skill, this.last.input, this.last.debug);
  }

  cancel(): void {
    this.cancellation?.cancel();
  }

  async saveAsExample(): Promise<void> {
    const run = this.last;
    if (!run?.reply) throw new UserError("There is no finished run to save.");
    const name = await vscode.window.showInputBox({
      title: `Save Run as an Example of ${run.skill.name}`,
      prompt: "The example's name",
      value: oneLine(run.input.prompt, 40),
      validateInput: (text) => (text.trim() ? undefined : "Enter a name."),
    });
    if (!name) return;
    await saveFiles(({ path }) => path.endsWith("/examples.toml"));
    const saved = await this.executor.execute("cskill.saveExample", { id: run.reply.id, name: name.trim() });
    const { uri, range } = toLocation(saved.location);
    await vscode.window.showTextDocument(uri, { selection: range });
  }

  dispose(): void {
    this.cancel();
    this.view.dispose();
    this.output.dispose();
  }

  private async start(skill: Skill, input: Input, debug: boolean): Promise<void> {
    await saveFiles();
    this.cancel();
    const cancellation = (this.cancellation = new vscode.CancellationTokenSource());
    const run: Run = (this.last = { skill, input, debug, calls: [] });
    this.output.replace(`▶ ${skill.name}: ${oneLine(input.prompt)}\n`);
    this.output.show(true);
    await this.view.show(run);
    if (!debug) this.view.reveal();
    try {
      run.reply = await this.executor.execute(
        "cskill.run",
        { skill: skill.uri, ...input, inspect: debug },
        { token: cancellation.token, onEvent: (event) => this.onEvent(run, event, cancellation) },
      );
    } catch (error) {
      run.abandoned = messageOf(error);
      throw error;
    } finally {
      if (run === this.last) {
        this.output.appendLine(run.reply ? summary(run.reply) : `\n■ ${run.abandoned ?? ""}`);
        await this.view.show(run);
        if (debug) this.view.reveal();
      }
    }
  }

  private onEvent(run: Run, event: RunEvent, cancellation: vscode.CancellationTokenSource): void {
    if (run !== this.last) return;
    switch (event.kind) {
      case "stdout":
      case "stderr":
        this.output.append(stripVTControlCharacters(event.text));
        break;
      case "model":
      case "skill":
        run.calls.push(event);
        void this.view.show(run);
        break;
      case "inspector":
        void reportingErrors(() => attachDebugger(run.skill, event.url, () => cancellation.cancel()));
        break;
    }
  }
}

function summary(reply: RunReply): string {
  const { error, result, durationMs, truncated, notes } = reply;
  return [
    truncated ? "\n(The rest of the output was dropped.)\n" : "",
    `■ ${verdict(reply)} after ${duration(durationMs)}`,
    error ? errorText(error) : resultText(result),
    ...(error?.frames.map(frameLine) ?? []),
    ...notes.map((note) => `Note: ${note}`),
  ].join("\n");
}

/** With the whole path, since the output panel links no other. */
function frameLine(frame: Frame): string {
  const { uri, range } = toLocation(frame.location);
  const place = `${uri.fsPath}:${range.start.line + 1}:${range.start.character + 1}`;
  return `    at ${frame.function ?? "(anonymous)"} (${place})`;
}
