import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { messageOf, UserError } from "../errors";
import { isInside, shownPath } from "../locations";
import { command, notify } from "../messages";
import type { GenerateOptions, GenerateOutcome, GenerateReply, Skill } from "../protocol";
import { actionRow, Row } from "../rows";
import { saveFiles } from "../saving";
import type { Executor } from "../server/execute";
import { count } from "../text";
import type { Board } from "./board";
import type { Proposal } from "./proposal";
import { keptRows, withConsent } from "./replacing";
import { factRows, noteRows } from "./rows";

type Product = "code" | "specs";
type Subject = Pick<Skill, "uri" | "name">;

/** Makes code from specs, or specs from code, as a proposal. Nothing is written until that is accepted. */
export class Generator {
  /** The URIs of the skills that are under way. */
  private readonly working = new Set<string>();

  constructor(
    private readonly executor: Executor,
    private readonly board: Board,
  ) {}

  async make(kind: Product, skill: Skill, options: GenerateOptions): Promise<void> {
    if (kind === "code" && skill.specs === 0) {
      throw new UserError(`${skill.name} has no specs. Describe its code in specs/index.mjs.md first.`, {
        ...(skill.entry && { "Write Specs from the Code": command("cskill.ui.writeSpecs", skill.uri) }),
      });
    }
    if (kind === "specs" && !skill.entry)
      throw new UserError(`${skill.name} has no code to write specs from.`);
    // Its progress is on show already.
    if (this.working.has(skill.uri)) return;
    this.working.add(skill.uri);
    const { skills, preview, evidence, modelFailed } = await this.dryRun(kind, skill, options).finally(() =>
      this.working.delete(skill.uri),
    );
    const [outcome] = skills;
    if (outcome.error !== null)
      return this.reportFailure(skill, `No ${kind} could be made`, outcome, modelFailed);
    if (!preview && outcome.untracked.length > 0) return this.reportUntracked(skill, outcome.untracked);
    if (!preview) {
      const again = kind === "code" && !options.force;
      const state =
        kind === "code"
          ? `${skill.name} is up to date with its specs.`
          : `The specs of ${skill.name} are in step with its code.`;
      notify(
        "Information",
        [state, ...outcome.notes].join(" "),
        again ? { "Generate Again": command("cskill.ui.regenerate", skill.uri) } : {},
      );
      return;
    }
    await this.board.propose({
      id: randomUUID(),
      kind,
      subject: skill.uri,
      name: skill.name,
      title: `New ${kind} of ${shownPath(skill)}`,
      preview,
      facts: [...evidence, cost(outcome)],
      warnings: outcome.protected.map(({ path }) => `Replaces your work in ${path}`),
      notes: outcome.notes,
      manual: [],
    });
  }

  async accept(proposal: Proposal): Promise<void> {
    const { subject: uri, name, preview, kind } = proposal;
    const reply = await withConsent((consent) =>
      this.executor.execute("cskill.applyPreview", { ...identity(proposal), ...consent }),
    );
    const [outcome] = reply.skills;
    if (outcome.error !== null) return this.reportFailure({ uri, name }, "Nothing was written", outcome);
    const { written, accepted } = outcome;
    const headline = written.length > 0 ? `Wrote ${written.join(", ")}` : `Recorded ${accepted.join(", ")}`;
    await this.reportWrite({ uri, name }, headline, reply, [
      ...(kind === "code" ? [actionRow("Run…", "play", "run", uri)] : []),
      actionRow("Undo", "discard", "undoGenerate", uri),
    ]);
    const shown = preview.files.find(({ path }) => /^\w+\/index\./.test(path)) ?? preview.files[0];
    if (shown) await vscode.window.showTextDocument(vscode.Uri.parse(shown.uri));
  }

  async reject(proposal: Proposal): Promise<void> {
    await this.board.clear(proposal.subject);
    // Or the next generation would offer the same code again.
    await this.executor.execute("cskill.discardPreview", identity(proposal));
  }

  async markUpToDate(skill: Skill, targets: string[]): Promise<void> {
    const reply = await this.executor.execute("cskill.acceptCode", { skill: skill.uri, targets });
    const [{ error, accepted }] = reply.skills;
    if (error !== null) throw new UserError(`${skill.name}: ${error}`);
    await this.reportWrite(skill, `Recorded ${accepted.join(", ")}`, reply, []);
  }

  /** Neither the spec nor the code is known to be ahead, so the user says which is right. */
  private reportUntracked({ uri, name }: Skill, targets: string[]): Promise<void> {
    const chosen = { skill: uri, targets };
    const rows = [
      actionRow("Mark the code as up to date", "check", "markUpToDate", chosen),
      actionRow("Generate the code again", "sparkle", "generate", chosen),
      actionRow("Update the spec from the code", "book", "writeSpecs", chosen),
    ];
    return this.board.report(uri, {
      headline: `Not tracked: ${targets.join(", ")}`,
      name,
      rows,
      icon: "question",
    });
  }

  private async reportWrite(
    { uri, name }: Subject,
    headline: string,
    reply: GenerateReply,
    actions: Row[],
  ): Promise<void> {
    await this.board.report(uri, {
      headline,
      name,
      wrote: { folder: uri, isMigration: false },
      rows: [
        ...actions,
        ...factRows(reply.evidence),
        ...keptRows(reply.givenUp),
        ...noteRows(reply.skills[0].notes),
      ],
    });
  }

  private reportFailure(
    { uri, name }: Subject,
    headline: string,
    outcome: GenerateOutcome,
    modelFailed = false,
  ): Promise<void> {
    const failure = [`${name}: ${outcome.error ?? ""}`, ...outcome.notes].join("\n\n");
    const rows = [
      ...outcome.rejected.map(({ path, file }) =>
        new Row(`Show the rejected ${path}`, "file-code").opens(vscode.Uri.file(file).toString()),
      ),
      ...(modelFailed ? [actionRow("Configure model…", "gear", "configureModel")] : []),
    ];
    return this.board.report(uri, { headline, name, rows, failure: `${failure}\n` });
  }

  private async dryRun(kind: Product, skill: Skill, options: GenerateOptions): Promise<GenerateReply> {
    // What would be replaced stays unsaved, so that the user is asked about it.
    const folder = vscode.Uri.parse(skill.uri);
    await saveFiles(
      (file) =>
        isInside(file, folder) && (kind === "specs" || !isInside(file, vscode.Uri.joinPath(folder, "src"))),
    );
    try {
      return await this.executor.executeWithProgress(
        kind === "code" ? `Generating ${skill.name}` : `Writing the specs of ${skill.name}`,
        kind === "code" ? "cskill.generate" : "cskill.spec",
        { skill: skill.uri, ...options, dryRun: true },
      );
    } catch (error) {
      if (error instanceof vscode.CancellationError || error instanceof UserError) throw error;
      // It could not start, which is most often for want of a model.
      throw new UserError(messageOf(error), { "Configure Model": command("cskill.ui.configureModel") });
    }
  }
}

function identity({ preview, subject, kind }: Proposal) {
  return { preview: preview.id, skill: subject, specs: kind === "specs" };
}

function cost({ calls, inputTokens, outputTokens }: GenerateOutcome): string {
  const tokens = inputTokens + outputTokens;
  return count(calls, "model call") + (tokens ? `, ${count(tokens, "token")}` : "");
}
