import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { shownPath } from "../locations";
import type { Skill } from "../protocol";
import { actionRow } from "../rows";
import { saveFiles } from "../saving";
import type { Executor } from "../server/execute";
import { takesCommands } from "../skills/abilities";
import { count } from "../text";
import type { Board } from "./board";
import { draftSubject, skillOfDraft, type Proposal } from "./proposal";
import { factRows, findingRows } from "./rows";

/** Drafts a skill's examples, as a proposal. */
export class Drafter {
  /** The URIs of the skills that are under way. */
  private readonly working = new Set<string>();

  constructor(
    private readonly executor: Executor,
    private readonly board: Board,
  ) {}

  async draft(skill: Skill): Promise<void> {
    const { uri, name } = skill;
    if (this.working.has(uri)) return;
    this.working.add(uri);
    const { skills, evidence, preview } = await this.dryRun(skill).finally(() => this.working.delete(uri));
    const [{ findings, error }] = skills;
    const ofCommands = takesCommands(skill);
    if (!preview) {
      const found = findingRows(findings, ofCommands);
      return this.board.report(draftSubject(uri), {
        headline: error === null ? "No examples to add" : "No examples could be drafted",
        name,
        ...(error === null
          ? { rows: [...factRows(evidence), ...found], icon: "info" }
          : { rows: found, failure: `${evidence.join("\n\n")}\n` }),
      });
    }
    await this.board.propose({
      id: randomUUID(),
      kind: "examples",
      subject: draftSubject(uri),
      name,
      title: `Drafted examples of ${shownPath(skill)}`,
      preview,
      facts: evidence,
      warnings: ["Read each example first"],
      notes: [],
      manual: [],
      findings,
      ofCommands,
    });
  }

  async accept({ subject, name, preview, ofCommands }: Proposal): Promise<void> {
    const skill = skillOfDraft(subject);
    const { skills, evidence } = await this.executor.execute("cskill.draft", { skill, preview: preview.id });
    const [{ examples, findings, uri }] = skills;
    await this.board.report(subject, {
      headline: `Added ${count(examples.length, "example")}`,
      name,
      wrote: { folder: skill, isMigration: false },
      rows: [
        actionRow("Test", "beaker", "test", skill),
        actionRow("Undo the skill's last change", "discard", "undoInSkill", skill),
        ...factRows(evidence),
        ...findingRows(findings, ofCommands),
      ],
    });
    await vscode.window.showTextDocument(vscode.Uri.parse(uri));
  }

  async reject({ subject }: Proposal): Promise<void> {
    await this.board.clear(subject);
  }

  private async dryRun({ uri, name }: Skill) {
    await saveFiles();
    return this.executor.executeWithProgress(`Drafting examples for ${name}`, "cskill.draft", {
      skill: uri,
      dryRun: true,
    });
  }
}
