import * as vscode from "vscode";
import type { Documents } from "../documents";
import { isInside } from "../locations";
import {
  command,
  count,
  messageOf,
  notify,
  setContext,
  UserError,
  withoutLinks,
  type Actions,
} from "../messages";
import type { GenerateOptions, GenerateOutcome, GenerateReply, Skill } from "../protocol";
import { saveFiles } from "../saving";
import type { Executor } from "../server/execute";
import { Review } from "./review";

/** Generates a skill's code as a preview, and writes it only when the user accepts the diff. */
export class Generator implements vscode.Disposable {
  /** Both by the skill's URI. */
  private readonly working = new Set<string>();
  private readonly reviews = new Map<string, Review>();
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly executor: Executor,
    private readonly documents: Documents,
  ) {
    const update = () => setContext("reviewing", this.activeReview() !== undefined);
    const { tabGroups } = vscode.window;
    this.listeners = vscode.Disposable.from(
      tabGroups.onDidChangeTabs(update),
      tabGroups.onDidChangeTabGroups(update),
    );
  }

  async generate(skill: Skill, options: GenerateOptions): Promise<void> {
    if (skill.specs === 0) {
      throw new UserError(`${skill.name} has no specs. Describe its code in specs/index.mjs.md first.`);
    }
    if (this.working.has(skill.uri)) throw new UserError(`${skill.name} is being generated already.`);
    this.working.add(skill.uri);
    let reply, outcome;
    try {
      reply = await this.dryRun(skill, options);
      outcome = outcomeOf(skill, reply, true);
    } catch (error) {
      if (error instanceof vscode.CancellationError) throw error;
      // Most failures are the model's: there is none, it cannot be reached, or its code does not work.
      throw new UserError(messageOf(error), { "Configure Model": command("cskill.ui.configureModel") });
    } finally {
      this.working.delete(skill.uri);
    }
    if (!reply.preview) {
      const again: Actions = options.force
        ? {}
        : { "Generate Again": command("cskill.ui.regenerate", skill.uri) };
      notify(
        "Information",
        [`${skill.name} is up to date with its specs.`, ...outcome.notes].join(" "),
        again,
      );
      return;
    }
    await this.close(this.reviews.get(skill.uri));
    const review = new Review(skill, reply.preview, this.documents);
    this.reviews.set(skill.uri, review);
    await review.open();
    notify("Information", `The new code of ${skill.name} ${credentials(outcome)}`, {
      Accept: () => this.accept(review),
      Reject: () => this.reject(review),
    });
  }

  /** The review in the editor that has the focus. */
  activeReview(): Review | undefined {
    const { activeTab } = vscode.window.tabGroups.activeTabGroup;
    return [...this.reviews.values()].find((review) => review.isShownIn(activeTab));
  }

  async accept(review: Review | undefined): Promise<void> {
    if (!this.isPending(review)) return;
    const { skill, preview } = review;
    const reply = await this.executor.execute("cskill.applyPreview", { preview: preview.id });
    const { written } = outcomeOf(skill, reply);
    await this.close(review);
    const shown = preview.files.find(({ path }) => path.startsWith("src/index.")) ?? preview.files[0];
    if (shown) await vscode.window.showTextDocument(vscode.Uri.parse(shown.uri));
    notify("Information", `Wrote ${written.join(", ")} in ${skill.name}.`, {
      Run: command("cskill.ui.run", skill.uri),
      Undo: () => this.undo(skill),
    });
  }

  async reject(review: Review | undefined): Promise<void> {
    if (!this.isPending(review)) return;
    await this.close(review);
    // Or the next generation would offer the same code again.
    await this.executor.execute("cskill.discardPreview", { preview: review.preview.id });
  }

  async undo(skill: Skill): Promise<void> {
    const { restored, notes } = outcomeOf(
      skill,
      await this.executor.execute("cskill.undoGenerate", { skill: skill.uri }),
    );
    const summary = `Undid the last generation of ${skill.name}: ${restored.join(", ")}.`;
    notify("Information", [summary, ...notes].join(" "));
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async close(review: Review | undefined): Promise<void> {
    if (!this.isPending(review)) return;
    this.reviews.delete(review.skill.uri);
    await review.close();
  }

  private isPending(review: Review | undefined): review is Review {
    return review !== undefined && this.reviews.get(review.skill.uri) === review;
  }

  private async dryRun(skill: Skill, options: GenerateOptions): Promise<GenerateReply> {
    // Unsaved code stays unsaved: the server asks before it replaces any.
    const folder = vscode.Uri.parse(skill.uri);
    await saveFiles((file) => isInside(file, folder) && !isInside(file, vscode.Uri.joinPath(folder, "src")));
    const title = withoutLinks(`Generating ${skill.name}`);
    return vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title, cancellable: true },
      (progress, token) =>
        this.executor.execute(
          "cskill.generate",
          { skill: skill.uri, ...options, dryRun: true },
          { token, onProgress: (message) => progress.report({ message: withoutLinks(message) }) },
        ),
    );
  }
}

function outcomeOf(skill: Skill, { skills: [outcome] }: GenerateReply, dryRun = false): GenerateOutcome {
  if (outcome.error === null) return outcome;
  const declined = !dryRun && outcome.protected.length > 0;
  throw declined ? new vscode.CancellationError() : new UserError(`${skill.name}: ${outcome.error}`);
}

/** What was verified, and what it cost. */
function credentials({ verified, calls, inputTokens, outputTokens, notes }: GenerateOutcome): string {
  const examples = verified?.examples ? ` and ${count(verified.examples, "example")}` : "";
  const tokens = inputTokens + outputTokens;
  const cost = count(calls, "model call") + (tokens ? `, ${count(tokens, "token")}` : "");
  return [`passed the checks${examples} (${cost}). Nothing is written until you accept it.`, ...notes].join(
    " ",
  );
}
