import * as vscode from "vscode";
import { messageOf, UserError } from "../errors";
import { isInside, shownPath } from "../locations";
import { command, requireTrust, setContext } from "../messages";
import { SkillsChangedNotification, SkillsRequest, type Invocation, type Skill } from "../protocol";
import type { Server } from "../server/server";
import { withoutIcons } from "../text";
import { takesCommands } from "./abilities";
import { uriOfRow } from "./grouping";

/** What a command is given: a row of the Skills view or a skill's URI, an editor's file, or a lens's argument. */
export type Target = string | vscode.Uri | Invocation | undefined;

/** The server's list of skills, kept current. */
export class Catalogue implements vscode.Disposable {
  skills: Skill[] = [];
  agents: Skill[] = [];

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

  /** Starts the server if need be, and waits for its list. */
  async connect(): Promise<void> {
    await this.server.connect();
    await this.refresh();
  }

  get all(): Skill[] {
    return [...this.agents, ...this.skills];
  }

  /** The innermost skill that holds a file, or the agent whose folder or examples it is. */
  at(file: vscode.Uri | undefined): Skill | undefined {
    const isFile = (uri: string) => vscode.Uri.parse(uri).toString() === file?.toString();
    const agent = this.agents.find(({ uri, descriptor }) => isFile(uri) || isFile(descriptor));
    if (agent) return agent;
    const holders = this.skills.filter(({ uri }) => file && isInside(file, vscode.Uri.parse(uri)));
    return holders.sort((one, other) => other.uri.length - one.uri.length)[0];
  }

  /** The skill that holds the target, or else the user's pick among those that fit. */
  async choose(target: Target, verb: string, fits: (skill: Skill) => boolean): Promise<Skill> {
    requireTrust(verb);
    await this.connect();
    const candidates = this.all.filter(fits);
    const named = this.at(uriOf(target));
    // A Code Skill that does not fit is told why not by the command. A lens means no other skill than its own.
    if (named && (named.hasCode || fits(named) || isInvocation(target))) return named;
    const [only, ...others] = candidates;
    if (only?.kind === "agent" && others.length === 0) return only;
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
    let agents: Skill[] = [];
    try {
      if (client) ({ skills, agents } = await client.sendRequest(SkillsRequest, {}));
    } catch (error) {
      this.log.warn(`Could not list the skills: ${messageOf(error)}`);
    }
    void setContext("listed", client !== undefined);
    // A folder has one row, and a `SKILL.md` leaves it to any other descriptor there.
    const taken = new Set(skills.filter((skill) => !takesCommands(skill)).map(({ uri }) => uri));
    skills = skills.filter((skill) => !(takesCommands(skill) && taken.has(skill.uri)));
    agents = agents.map((agent) => ({ ...agent, name: "Whole agent" }));
    if (JSON.stringify([...agents, ...skills]) === JSON.stringify(this.all)) return;
    this.agents = agents;
    this.skills = skills;
    this.changed.fire();
  }
}

export function isInvocation(target: Target): target is Invocation {
  return target instanceof Object && "skill" in target;
}

export function uriOf(target: Target): vscode.Uri | undefined {
  if (target === undefined || target instanceof vscode.Uri) return target;
  return vscode.Uri.parse(typeof target === "string" ? uriOfRow(target) : target.skill);
}
