import * as vscode from "vscode";
import { shownPath, toLocation } from "./locations";
import { command, messageOf, reportingErrors, UserError } from "./messages";
import type { ExampleResult, Skill } from "./protocol";
import { saveFiles } from "./saving";
import type { Executor } from "./server/execute";
import type { Catalogue } from "./skills/catalogue";

/** Examples in the Test Explorer, which is left out of windows that have never had an example. */
export class ExampleTests implements vscode.Disposable {
  private explorer: Explorer | undefined;
  private readonly listener: vscode.Disposable;

  constructor(catalogue: Catalogue, executor: Executor) {
    this.listener = catalogue.onDidChange(() => {
      const tested = catalogue.skills.filter(({ examples }) => examples.length > 0);
      if (tested.length > 0) this.explorer ??= new Explorer(catalogue, executor);
      this.explorer?.list(tested);
    });
  }

  async testSkill(skill: Skill, names?: string[]): Promise<void> {
    if (skill.examples.length === 0) {
      throw new UserError(`${skill.name} has no examples yet. Run it, then save the run as an example.`, {
        Run: command("cskill.ui.run", skill.uri),
      });
    }
    await this.explorer?.runSkill(skill, names);
  }

  dispose(): void {
    this.listener.dispose();
    this.explorer?.dispose();
  }
}

/** A skill's item has its URI as id; an example's, its name. */
class Explorer implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("cskill", "Code Skills");
  private readonly profile = this.controller.createRunProfile(
    "Run Examples",
    vscode.TestRunProfileKind.Run,
    (request) => reportingErrors(() => this.run(request)),
    true,
  );

  constructor(
    private readonly catalogue: Catalogue,
    private readonly executor: Executor,
  ) {}

  list(skills: Skill[]): void {
    this.controller.items.replace(skills.map((skill) => this.itemFor(skill)));
  }

  async runSkill({ uri }: Skill, names?: string[]): Promise<void> {
    const item = this.controller.items.get(uri);
    if (!item) return;
    const include = names?.flatMap((name) => item.children.get(name) ?? []) ?? [item];
    await this.run(new vscode.TestRunRequest(include, undefined, this.profile, false, false));
  }

  dispose(): void {
    this.controller.dispose();
  }

  /** Items are kept and updated, since a run in progress reports to the ones that it began with. */
  private itemFor(skill: Skill): vscode.TestItem {
    const { controller } = this;
    const item =
      controller.items.get(skill.uri) ??
      controller.createTestItem(skill.uri, skill.name, vscode.Uri.parse(skill.descriptor));
    item.description = shownPath(skill);
    // A name that is used twice has a diagnostic of its own, and here would be refused.
    const examples = new Map(skill.examples.map(({ name, location }) => [name, toLocation(location)]));
    item.children.replace(
      [...examples].map(([name, { uri, range }]) => {
        const child = item.children.get(name) ?? controller.createTestItem(name, name, uri);
        child.range = range;
        return child;
      }),
    );
    return item;
  }

  private async run(request: vscode.TestRunRequest): Promise<void> {
    await saveFiles();
    await this.catalogue.refresh();
    const chosen = (item: vscode.TestItem, among: readonly vscode.TestItem[] | undefined) =>
      among?.some((other) => other === item || other === item.parent);
    const batches = [...this.controller.items].map(([skill, { children }]) => ({
      skill,
      items: [...children]
        .map(([, item]) => item)
        .filter((item) => (chosen(item, request.include) ?? true) && !chosen(item, request.exclude)),
    }));
    const run = this.controller.createTestRun(request);
    for (const item of batches.flatMap(({ items }) => items)) run.enqueued(item);
    for (const { skill, items } of batches) {
      if (items.length > 0 && !run.token.isCancellationRequested) await this.runBatch(run, skill, items);
    }
    run.end();
  }

  private async runBatch(run: vscode.TestRun, skill: string, items: vscode.TestItem[]): Promise<void> {
    const pending = new Map(items.map((item) => [item.id, item]));
    let reason = "The example was not run. See the problems in its file.";
    for (const item of items) run.started(item);
    try {
      await this.executor.execute(
        "cskill.test",
        { skill, examples: [...pending.keys()] },
        {
          token: run.token,
          onEvent: (event) => {
            const item = event.kind === "example" && pending.get(event.name);
            if (item && pending.delete(item.id)) report(run, item, event);
          },
        },
      );
    } catch (error) {
      reason = messageOf(error);
    }
    for (const item of pending.values()) {
      if (run.token.isCancellationRequested) run.skipped(item);
      else run.errored(item, new vscode.TestMessage(reason));
    }
  }
}

function report(run: vscode.TestRun, item: vscode.TestItem, result: ExampleResult): void {
  const heading = `${result.ok ? "passed" : "FAILED"}  ${item.parent?.label ?? ""}: ${item.label}\n`;
  const output = heading + result.run.stdout + result.run.stderr;
  run.appendOutput(output.replace(/\r?\n/g, "\r\n"), undefined, item);
  if (result.ok) {
    run.passed(item, result.durationMs);
    return;
  }
  const stack = result.run.error?.stack;
  const message = new vscode.TestMessage([result.message, stack].filter(Boolean).join("\n"));
  // The editor shows a diff in place of the message, which would hide the stack.
  if (!stack) {
    message.expectedOutput = result.expected;
    message.actualOutput = result.actual;
  }
  message.location = item.uri && item.range && new vscode.Location(item.uri, item.range);
  run.failed(item, message, result.durationMs);
}
