import * as vscode from "vscode";
import { isInside, shownPath } from "../locations";
import { command, messageOf, setContext, UserError, withoutIcons } from "../messages";
import { SkillsChangedNotification, SkillsRequest, type Invocation, type Skill } from "../protocol";
import type { Server } from "../server/server";

/** What a command is given: a skill's URI from its row, an editor's file, or a lens's argument. */
export type Target = string | vscode.Uri | Invocation | undefined;

/** The server's list of skills, kept current. */
export class Catalogue implements vscode.Disposable {
  skills: Skill[] = [];

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly listener: vscode.Disposable;
  private latest = Promise.resolve();
  private waiting = false;

  constructor(
    private readonly server: Server,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.listener = server.onDidChangeState(() => {
      server.client?.onNotification(SkillsChangedNotification, () => void this.refresh());
      void this.refresh();
    });
  }

  /** Asks again. At most one request is under way and one waits, however fast the changes come. */
  refresh(): Promise<void> {
    if (!this.waiting) {
      this.waiting = true;
      this.latest = this.latest.then(() => {
        this.waiting = false;
        return this.fetch();
      });
    }
    return this.latest;
  }

  /** The innermost skill that holds a file. */
  at(file: vscode.Uri | undefined): Skill | undefined {
    const holders = this.skills.filter(({ uri }) => file && isInside(file, vscode.Uri.parse(uri)));
    return holders.sort((one, other) => other.uri.length - one.uri.length)[0];
  }

  /** The Code Skill that holds the target, or else the user's pick among those that fit. */
  async choose(target: Target, verb: string, fits: (skill: Skill) => boolean): Promise<Skill> {
    await this.server.connect();
    await this.refresh();
    const candidates = this.skills.filter((skill) => skill.kind === "cskill" && fits(skill));
    const named = this.at(uriOf(target));
    if (named?.kind === "cskill") return named;
    if (candidates.length === 0) {
      throw new UserError(`There is no skill to ${verb} here.`, {
        "New Skill": command("cskill.ui.newSkill"),
      });
    }
    const picked = await vscode.window.showQuickPick(
      candidates.map((skill) => ({
        skill,
        label: withoutIcons(skill.name),
        description: withoutIcons(shownPath(skill)),
      })),
      { placeHolder: `Which skill do you want to ${verb}?`, matchOnDescription: true },
    );
    if (!picked) throw new vscode.CancellationError();
    return picked.skill;
  }

  dispose(): void {
    this.listener.dispose();
    this.changed.dispose();
  }

  private async fetch(): Promise<void> {
    const client = this.server.client;
    let skills: Skill[] = [];
    try {
      if (client) ({ skills } = await client.sendRequest(SkillsRequest, {}));
    } catch (error) {
      this.log.warn(`Could not list the skills: ${messageOf(error)}`);
    }
    void setContext("listed", client !== undefined);
    if (JSON.stringify(skills) === JSON.stringify(this.skills)) return;
    this.skills = skills;
    this.changed.fire();
  }
}

function uriOf(target: Target): vscode.Uri | undefined {
  if (target === undefined || target instanceof vscode.Uri) return target;
  return vscode.Uri.parse(typeof target === "string" ? target : target.skill);
}
