import * as vscode from "vscode";
import type { Invocation, Skill } from "../protocol";
import type { Server } from "../server/server";
import { takesCommands } from "../skills/abilities";
import { planFor } from "./plan";
import { askPrompt, askToFillIn, type Input, type RecentPrompts } from "./prompt";
import type { PromptEditor } from "./promptEditor";
import { documentedCommands } from "./promptFields";
import type { Runner } from "./runner";

/** Starts what a lens gives or the user enters in the Run box, or opens it in the prompt editor. */
export class Launcher {
  constructor(
    private readonly runner: Runner,
    private readonly editor: PromptEditor,
    private readonly recent: RecentPrompts,
    private readonly server: Server,
  ) {}

  async run(skill: Skill, debug: boolean, given: Partial<Invocation> = {}): Promise<void> {
    await this.runner.requireRunnable(skill, debug);
    const input = await this.inputFor(skill, debug, given);
    if (!input) throw new vscode.CancellationError();
    const plan = planFor(skill, input);
    const isTyped = input.example === undefined;
    if (input.edit) return isTyped && !input.prompt ? this.editor.show(skill) : this.editor.open(plan);
    if (isTyped) await this.recent.add(skill, input.prompt);
    await this.runner.play(plan, debug);
  }

  private async inputFor(
    skill: Skill,
    debug: boolean,
    given: Partial<Invocation>,
  ): Promise<Input | undefined> {
    const { example, prompt, edit } = given;
    if (example !== undefined) return { prompt: "", example };
    if (prompt !== undefined) return edit ? askToFillIn(skill, prompt) : { prompt };
    const documented = takesCommands(skill) ? await documentedCommands(this.server, skill) : [];
    return askPrompt(skill, debug ? "Debug" : "Run", this.recent.of(skill), documented);
  }
}
