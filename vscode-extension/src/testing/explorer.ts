import * as vscode from "vscode";
import { UserError } from "../errors";
import { foldersApart, shownPath, toLocation } from "../locations";
import { command, reportingErrors } from "../messages";
import type { Skill, TestOptions } from "../protocol";
import { saveFiles } from "../saving";
import type { Executor } from "../server/execute";
import { canDebug, hasExamples } from "../skills/abilities";
import type { Catalogue } from "../skills/catalogue";
import { exampleId, PROBLEMS, TestSession, type Batch } from "./session";
import { watchFiles } from "./watching";

const { Run, Debug, Coverage } = vscode.TestRunProfileKind;
const DEBUGGABLE = new vscode.TestTag("debuggable");

/** Examples in the Test Explorer, which is left out of windows that have never had an example. */
export class ExampleTests implements vscode.Disposable {
  private explorer: Explorer | undefined;
  private readonly listener: vscode.Disposable;

  constructor(catalogue: Catalogue, executor: Executor) {
    this.listener = catalogue.onDidChange(() => {
      const tested = catalogue.all.filter(hasExamples);
      if (tested.length > 0) this.explorer ??= new Explorer(catalogue, executor);
      this.explorer?.list(tested);
    });
  }

  async testSkill(skill: Skill, names: string[] | undefined, options: TestOptions): Promise<void> {
    if (!hasExamples(skill)) {
      throw new UserError(`${skill.name} has no examples yet. Run it, then save the run as an example.`, {
        Run: command("cskill.ui.run", skill.uri),
      });
    }
    await this.explorer?.runItems(this.explorer.itemsOf(skill, names), options);
  }

  /** Is given a row of the explorer, or a failure's message with its test. */
  async update(given: vscode.TestItem | { test: vscode.TestItem }): Promise<void> {
    await this.explorer?.runItems(["test" in given ? given.test : given], { update: true });
  }

  dispose(): void {
    this.listener.dispose();
    this.explorer?.dispose();
  }
}

/** A skill's item has its URI as id. */
class Explorer implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("cskill", "Code Skills");
  private readonly plain = this.profile("Run Examples", Run, {});
  private readonly measuring = this.profile("Run Examples with Coverage", Coverage, { coverage: true });

  constructor(
    private readonly catalogue: Catalogue,
    private readonly executor: Executor,
  ) {
    this.profile("Debug Examples", Debug, { inspect: true }).tag = DEBUGGABLE;
    this.plain.supportsContinuousRun = true;
    this.measuring.loadDetailedCoverage = (_, file) => Promise.resolve(TestSession.linesOf(file));
  }

  list(skills: Skill[]): void {
    const apart = foldersApart(skills);
    this.controller.items.replace(skills.map((skill) => this.itemFor(skill, apart.get(skill.uri))));
  }

  itemsOf({ uri }: Skill, names?: string[]): vscode.TestItem[] {
    const item = this.controller.items.get(uri);
    return item ? (names?.flatMap((name) => item.children.get(exampleId(name)) ?? []) ?? [item]) : [];
  }

  async runItems(items: vscode.TestItem[], options: TestOptions): Promise<void> {
    const profile = options.coverage ? this.measuring : this.plain;
    await this.run(new vscode.TestRunRequest(items, undefined, profile, false, false), options);
  }

  dispose(): void {
    this.controller.dispose();
  }

  private profile(
    label: string,
    kind: vscode.TestRunProfileKind,
    options: TestOptions,
  ): vscode.TestRunProfile {
    const handle = (request: vscode.TestRunRequest, token: vscode.CancellationToken) =>
      reportingErrors(() =>
        request.continuous ? this.runOnChange(request, token) : this.run(request, options),
      );
    return this.controller.createRunProfile(label, kind, handle, true);
  }

  /** Items are kept and updated, since a run in progress reports to the ones that it began with. */
  private itemFor(skill: Skill, folder = shownPath(skill)): vscode.TestItem {
    const { controller } = this;
    const item =
      controller.items.get(skill.uri) ??
      controller.createTestItem(skill.uri, skill.name, vscode.Uri.parse(skill.descriptor));
    const tags = (item.tags = canDebug(skill) ? [DEBUGGABLE] : []);
    const child = (id: string, label: string, { uri, range }: vscode.Location) =>
      Object.assign(item.children.get(id) ?? controller.createTestItem(id, label, uri), { range, tags });
    item.description = folder;
    item.children.replace([
      // A malformed example is not listed, and the skill must not look green without it.
      ...skill.exampleProblems.slice(0, 1).map(({ message, location }) =>
        Object.assign(child(PROBLEMS, "Mistake in the file", toLocation(location)), {
          description: message,
        }),
      ),
      ...skill.examples.map(({ name, location }) => child(exampleId(name), name, toLocation(location))),
    ]);
    return item;
  }

  private async run(
    request: vscode.TestRunRequest,
    options: TestOptions,
    token?: vscode.CancellationToken,
  ): Promise<void> {
    // A run on change must not save what the user is still typing.
    if (!options.changes) await saveFiles();
    await this.catalogue.refresh();
    const chosen = (item: vscode.TestItem, among: readonly vscode.TestItem[] | undefined) =>
      among?.some((other) => other === item || other === item.parent);
    const batches = this.catalogue.all.flatMap((skill): Batch[] => {
      const items = [...(this.controller.items.get(skill.uri)?.children ?? [])]
        .map(([, item]) => item)
        .filter((item) => (chosen(item, request.include) ?? true) && !chosen(item, request.exclude));
      const fits = hasExamples(skill) && (!options.inspect || canDebug(skill));
      return items.length > 0 && fits ? [{ skill, items }] : [];
    });
    const again = () => this.run(renewed(request), options);
    await new TestSession(
      this.executor,
      () => this.controller.createTestRun(request),
      options,
      again,
      token,
    ).run(batches);
  }

  private runOnChange(request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> {
    return watchFiles(token, (changes) =>
      reportingErrors(() => this.run(renewed(request), { watch: true, changes }, token)),
    );
  }
}

/** The editor drops the results of a request that has had its run. */
function renewed({ include, exclude, profile, continuous }: vscode.TestRunRequest): vscode.TestRunRequest {
  return new vscode.TestRunRequest(include, exclude, profile, continuous);
}
