import * as vscode from "vscode";
import { Documents } from "./documents";
import { Generator } from "./generate/generator";
import { command, reportingErrors, UserError } from "./messages";
import { configureModel, setKey } from "./model/configure";
import { Keys } from "./model/keys";
import type { Invocation, Skill } from "./protocol";
import { Runner } from "./run/runner";
import { onFirstSkill } from "./server/demand";
import { Executor } from "./server/execute";
import { Server } from "./server/server";
import { Catalogue, type Target } from "./skills/catalogue";
import { newSkill } from "./skills/create";
import { createStatusBar } from "./skills/statusBar";
import { createSkillsView, openSkill } from "./skills/view";
import { ExampleTests } from "./testing";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Code Skills: Server", { log: true });
  const keys = new Keys(context.secrets);
  const server = new Server(context, keys, log);
  const executor = new Executor(server);
  const catalogue = new Catalogue(server, log);
  const documents = new Documents();
  const runner = new Runner(executor, context.workspaceState);
  const generator = new Generator(executor, documents);
  const tests = new ExampleTests(catalogue, executor);
  stopServer = () => server.stop();

  /** A command that runs a skill's code or a model. */
  const onSkill =
    (
      verb: string,
      fits: (skill: Skill) => boolean,
      act: (skill: Skill, given: Partial<Invocation>) => Promise<void>,
    ) =>
    async (...args: (Target | null)[]) => {
      if (!vscode.workspace.isTrusted) {
        throw new UserError(`Trust this workspace to ${verb} its skills.`, {
          "Manage Workspace Trust": command("workbench.trust.manage"),
        });
      }
      // The palette passes nothing, and means the open file. A row that is gone passes an empty value.
      const target = args.length > 0 ? (args[0] ?? undefined) : vscode.window.activeTextEditor?.document.uri;
      const given = target instanceof Object && "skill" in target ? target : {};
      await act(await catalogue.choose(target, verb, fits), given);
    };
  const hasEntry = ({ entry }: Skill) => entry !== null;
  const hasSpecs = ({ specs }: Skill) => specs > 0;

  // Registered under `cskill.ui.`: the client library registers the server's own commands, under
  // `cskill.`, and fails to start if one of their ids is taken.
  const commands: Record<string, (...args: never[]) => unknown> = {
    newSkill: () => newSkill(executor),
    openSkill,
    run: onSkill("run", hasEntry, (skill, { example }) => runner.run(skill, false, example)),
    debug: onSkill("debug", hasEntry, (skill) => runner.run(skill, true)),
    runAgain: () => runner.again(),
    cancelRun: () => runner.cancel(),
    saveExample: () => runner.saveAsExample(),
    openText: (name: string, text: string) => documents.open(name, text),
    test: onSkill("test", hasEntry, (skill, { examples }) => tests.testSkill(skill, examples)),
    generate: onSkill("generate", hasSpecs, (skill, { force, targets }) =>
      generator.generate(skill, { force, targets }),
    ),
    regenerate: onSkill("generate", hasSpecs, (skill) => generator.generate(skill, { force: true })),
    undoGenerate: onSkill("restore", hasSpecs, (skill) => generator.undo(skill)),
    acceptPreview: () => generator.accept(generator.activeReview()),
    rejectPreview: () => generator.reject(generator.activeReview()),
    configureModel: () => configureModel(keys),
    setKey: () => setKey(keys),
    clearKey: () => keys.set(""),
    restartServer: () => server.restart(),
    installServer: () => server.useBundled(),
    showLog: () => log.show(true),
  };

  context.subscriptions.push(
    executor,
    catalogue,
    documents,
    runner,
    generator,
    tests,
    createSkillsView(catalogue),
    createStatusBar(server, catalogue),
    ...Object.entries(commands).map(([name, handler]) =>
      vscode.commands.registerCommand(`cskill.ui.${name}`, (...args: never[]) =>
        reportingErrors(() => handler(...args)),
      ),
    ),
    onFirstSkill(() => void reportingErrors(() => server.connect())),
  );
}

export function deactivate(): Promise<void> | undefined {
  return stopServer?.();
}
