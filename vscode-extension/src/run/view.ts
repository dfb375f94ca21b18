import * as path from "node:path";
import * as vscode from "vscode";
import { toLocation } from "../locations";
import { duration, oneLine, setContext } from "../messages";
import type { Call, Frame, RunReply } from "../protocol";
import { errorText, resultText, verdict, type Run } from "./run";

class Row extends vscode.TreeItem {
  children: Row[] = [];

  constructor(label: string, icon: string | vscode.ThemeIcon, description?: string) {
    super(label);
    this.iconPath = typeof icon === "string" ? new vscode.ThemeIcon(icon) : icon;
    this.description = description;
  }

  with(children: Row[]): this {
    this.children = children;
    if (children.length > 0) this.collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
    return this;
  }
}

const FAILED = new vscode.ThemeIcon("error", new vscode.ThemeColor("testing.iconFailed"));
const PASSED = new vscode.ThemeIcon("pass", new vscode.ThemeColor("testing.iconPassed"));

/** The Last Run view: the prompt, each call, then the result or the error with its stack. */
export class RunView implements vscode.Disposable {
  private rows: Row[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly view = vscode.window.createTreeView<Row>("cskill.lastRun", {
    treeDataProvider: {
      onDidChangeTreeData: this.changed.event,
      getChildren: (row) => (row ? row.children : this.rows),
      getTreeItem: (row) => row,
    },
  });

  async show(run: Run): Promise<void> {
    this.view.description = run.skill.name;
    this.rows = [
      textRow("Prompt", "comment", run.input.prompt),
      ...(run.reply ?? run).calls.map(callRow),
      ...endRows(run),
    ];
    this.changed.fire();
    await setContext("run", run.reply || run.abandoned ? "finished" : "running");
  }

  reveal(): void {
    void vscode.commands.executeCommand("cskill.lastRun.focus", { preserveFocus: true });
  }

  dispose(): void {
    this.view.dispose();
    this.changed.dispose();
  }
}

/** A row that shows the start of a text, and opens all of it. */
function textRow(label: string, icon: string | vscode.ThemeIcon, text: string, extension = "txt"): Row {
  const row = new Row(label, icon, oneLine(text) || "(empty)");
  row.tooltip = text.slice(0, 2000);
  row.command = { title: "Open", command: "cskill.ui.openText", arguments: [`${label}.${extension}`, text] };
  return row;
}

/** A view's own buttons show only under the mouse, where a new user would not find them. */
function actionRow(title: string, icon: string, name: string): Row {
  const row = new Row(title, new vscode.ThemeIcon(icon, new vscode.ThemeColor("textLink.foreground")));
  row.command = { title, command: `cskill.ui.${name}` };
  return row;
}

function callRow({ kind, name, prompt, reply, error, durationMs }: Call): Row {
  const [label, icon] = kind === "model" ? ["Model call", "sparkle"] : ["Skill call", "zap"];
  return new Row(label, error ? FAILED : icon, `${name} · ${duration(durationMs)}`).with([
    textRow("Request", "arrow-right", prompt),
    error ? textRow("Error", FAILED, error) : textRow("Reply", "arrow-left", reply ?? ""),
  ]);
}

function endRows({ reply, abandoned }: Run): Row[] {
  if (abandoned) return [textRow("Stopped", FAILED, abandoned)];
  if (!reply) return [new Row("Running…", "loading~spin"), actionRow("Cancel", "debug-stop", "cancelRun")];
  const modelFailed =
    reply.error?.phase === "action" && reply.calls.some(({ kind, error }) => kind === "model" && error);
  return [
    outcomeRow(reply),
    ...(modelFailed ? [actionRow("Configure model…", "gear", "configureModel")] : []),
    ...reply.notes.map((note) => textRow("Note", "info", note)),
    new Row(duration(reply.durationMs), "watch", `${reply.engine} engine`),
    ...(reply.error?.phase === "cancelled" ? [] : [actionRow("Save as example…", "save", "saveExample")]),
  ];
}

function outcomeRow(reply: RunReply): Row {
  const { result, error } = reply;
  if (!error)
    return textRow("Result", PASSED, resultText(result), typeof result === "string" ? "txt" : "json");
  const icon = error.phase === "cancelled" ? "circle-slash" : FAILED;
  return textRow(verdict(reply), icon, errorText(error)).with(error.frames.map(frameRow));
}

function frameRow(frame: Frame): Row {
  const { uri, range } = toLocation(frame.location);
  const place = `${path.basename(uri.fsPath)}:${range.start.line + 1}`;
  const row = new Row(frame.function ?? "(anonymous)", "debug-stackframe", place);
  row.tooltip = vscode.workspace.asRelativePath(uri);
  row.command = { title: "Open", command: "vscode.open", arguments: [uri, { selection: range }] };
  return row;
}
