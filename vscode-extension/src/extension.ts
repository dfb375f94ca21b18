import * as vscode from "vscode";
import { Board } from "./changes/board";
import { Drafter } from "./changes/drafter";
import { Generator } from "./changes/generator";
import { Migrator } from "./changes/migrator";
import { Undo } from "./changes/undo";
import { Documents } from "./documents";
import { reportingErrors } from "./messages";
import { configureModel, setKey } from "./model/configure";
import { Keys } from "./model/keys";
import { History, type Key } from "./moves/history";
import { Moves } from "./moves/moves";
import type { Invocation, Skill } from "./protocol";
import { Launcher } from "./run/launcher";
import { addTurn } from "./run/notebook";
import { RecentPrompts } from "./run/prompt";
import { PromptEditor } from "./run/promptEditor";
import { providePromptFields } from "./run/promptFields";
import { Runner } from "./run/runner";
import { onFirstSkill } from "./server/demand";
import { Executor } from "./server/execute";
import { Server } from "./server/server";
import { canDebug, canDraft, canRun, hasExamples } from "./skills/abilities";
import { Catalogue, isInvocation, uriOf, type Target } from "./skills/catalogue";
import { newSkill } from "./skills/create";
import { createStatusBar } from "./skills/statusBar";
import { openSkill, SkillsView } from "./skills/view";
import { ExampleTests } from "./testing/explorer";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Code Skills: Server", { log: true });
  const keys = new Keys(context.secrets);
  const history = new History();
  const moves = new Moves(history);
  const server = new Server(context, keys, moves, log);
  const executor = new Executor(server);
  const catalogue = new Catalogue(server, log);
  const skillsView = new SkillsView(catalogue, context.workspaceState);
  const documents = new Documents();
  const runner = new Runner(executor);
  const recent = new RecentPrompts(context.workspaceState);
  const prompts = new PromptEditor(runner, catalogue, recent);
  const launcher = new Launcher(runner, prompts, recent, server);
  const board = new Board(context.workspaceState, documents);
  const generator = new Generator(executor, board);
  const migrator = new Migrator(executor, board);
  const drafter = new Drafter(executor, board);
  const undo = new Undo(executor, board);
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
      // The palette passes nothing, and means the open file. A row that is gone passes an empty value.
      const target = args.length > 0 ? (args[0] ?? undefined) : vscode.window.activeTextEditor?.document.uri;
      await act(await catalogue.choose(target, verb, fits), isInvocation(target) ? target : {});
    };
  const hasEntry = ({ entry }: Skill) => entry !== null;
  const hasSpecs = ({ specs }: Skill) => specs > 0;

  /** A second click while the first is under way must not apply a proposal again. */
  const deciding = new Set<string>();
  const decide = (verdict: "accept" | "reject") => async (id: unknown) => {
    const proposal = board.find(id);
    if (!proposal || deciding.has(proposal.id)) return;
    deciding.add(proposal.id);
    const maker = { code: generator, specs: generator, migration: migrator, examples: drafter }[
      proposal.kind
    ];
    await maker[verdict](proposal).finally(() => deciding.delete(proposal.id));
  };

  // Registered under `cskill.ui.`: the client library registers the server's own commands, under
  // `cskill.`, and fails to start if one of their ids is taken.
  const commands: Record<string, (...args: never[]) => unknown> = {
    newSkill: () => newSkill(executor, catalogue),
    openSkill,
    groupSkills: () => skillsView.group(true),
    listSkills: () => skillsView.group(false),
    undo: () => undo.latest(),
    undoInSkill: (target: Target) => undo.latest(uriOf(target)?.toString()),
    undoMove: () => history.undoLast(),
    crossMove: (key: Key) => history.press(key),
    run: onSkill("run", canRun, (skill, given) => launcher.run(skill, false, given)),
    ask: async () =>
      launcher.run(await catalogue.choose(undefined, "ask", ({ kind }) => kind === "agent"), false),
    debug: onSkill("debug", canDebug, (skill) => launcher.run(skill, true)),
    editPrompt: onSkill("run", canRun, (skill) => prompts.show(skill)),
    editLastRun: () => prompts.openLastRun(),
    addTurn,
    choosePlace: (cell: vscode.NotebookCell) => prompts.choosePlace(cell),
    debugTurn: (cell: vscode.NotebookCell) => prompts.debug(cell),
    runAgain: () => runner.again(),
    cancelRun: () => runner.cancel(),
    saveExample: () => runner.saveAsExample(),
    openText: (name: string, text: string) => documents.open(name, text),
    test: onSkill("test", hasExamples, (skill, { examples, coverage, update }) =>
      tests.testSkill(skill, examples, { coverage, update }),
    ),
    draft: onSkill("draft examples for", canDraft, (skill) => drafter.draft(skill)),
    updateExample: (item: vscode.TestItem) => tests.update(item),
    generate: onSkill("generate", hasSpecs, (skill, { force, targets }) =>
      generator.make("code", skill, { force, targets }),
    ),
    regenerate: onSkill("generate", hasSpecs, (skill) => generator.make("code", skill, { force: true })),
    writeSpecs: onSkill("describe", hasEntry, (skill, { targets }) =>
      generator.make("specs", skill, { targets }),
    ),
    markUpToDate: onSkill("record", hasSpecs, (skill, { targets = [] }) =>
      generator.markUpToDate(skill, targets),
    ),
    undoGenerate: onSkill("restore", hasSpecs, (skill) => undo.generation(skill)),
    migrate: (target: Target | null) => migrator.migrate(uriOf(target ?? undefined)),
    undoMigration: (folder?: string) => undo.migration(folder),
    acceptPreview: decide("accept"),
    rejectPreview: decide("reject"),
    openDiff: (id: string, file: number) => board.openDiff(id, file),
    dismissReport: (subject: string) => board.clear(subject),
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
    prompts,
    board,
    moves,
    history,
    tests,
    skillsView,
    providePromptFields(server, catalogue),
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
