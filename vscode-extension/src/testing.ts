import * as vscode from "vscode";
import { toLocation } from "./locations";
import { command, messageOf, UserError } from "./messages";
import type { ExampleResult, Skill } from "./protocol";
import { saveFiles } from "./saving";
import type { Executor } from "./server/execute";
import type { Catalogue } from "./skills/catalogue";

/** Examples in the Test Explorer. A skill's item has its URI as id; an example's, its name. */
export class ExampleTests implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("cskill", "Code Skills");
  private readonly profile: vscode.TestRunProfile;
  private readonly listener: vscode.Disposable;

  constructor(
    private readonly catalogue: Catalogue,
    private readonly executor: Executor,
  ) {
    const kind = vscode.TestRunProfileKind.Run;
    this.profile = this.controller.createRunProfile(
      "Run Examples",
      kind,
      (request) => this.run(request),
      true,
    );
    this.listener = catalogue.onDidChange(() => {
      const tested = catalogue.skills.filter(({ examples }) => examples.length > 0);
      this.controller.items.replace(tested.map((skill) => this.itemFor(skill)));
    });
  }

  async testSkill(skill: Skill): Promise<void> {
    const item = this.controller.items.get(skill.uri);
    if (!item) {
      throw new UserError(`${skill.name} has no examples yet. Run it, then save the run as an example.`, {
        Run: command("cskill.ui.run", skill),
      });
    }
    await this.run(new vscode.TestRunRequest([item], undefined, this.profile, false, false));
  }

  dispose(): void {
    this.listener.dispose();
    this.controller.dispose();
  }

  /** Items are kept and updated, since a run in progress reports to the ones that it began with. */
  private itemFor(skill: Skill): vscode.TestItem {
    const { controller } = this;
    const item =
      controller.items.get(skill.uri) ??
      controller.createTestItem(skill.uri, skill.name, vscode.Uri.parse(skill.descriptor));
    item.description = skill.path;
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
  const output = (result.stdout ?? "") + (result.stderr ?? "");
  if (output) run.appendOutput(output.replace(/\r?\n/g, "\r\n"), undefined, item);
  if (result.ok) {
    run.passed(item, result.durationMs);
    return;
  }
  const message = new vscode.TestMessage(result.message ?? "The example failed.");
  message.expectedOutput = result.expected ?? undefined;
  message.actualOutput = result.actual ?? undefined;
  message.location = item.uri && item.range && new vscode.Location(item.uri, item.range);
  run.failed(item, message, result.durationMs);
}
