import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { messageOf, UserError } from "../errors";
import { showLog } from "../messages";
import { oneLine } from "../text";
import { inEnvironment, isProgram, onPath, runProgram } from "./programs";

const PYTHONS = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];
const PYTHON_CHECK = "import sys, ensurepip; sys.exit(sys.version_info < (3, 11))";

/** Written last, so that an install that was cut short is never taken for a server. */
const INSTALLED = "installed";

/** The wheel that the extension carries, and its private environment. */
export class BundledServer {
  private readonly storage: string;
  private installing: Promise<void> | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.storage = path.join(context.globalStorageUri.fsPath, "servers");
  }

  /** This wheel's program, if it is installed and its Python is still there. */
  get program(): string | undefined {
    const environment = this.installed().find(
      (folder) =>
        path.basename(folder).startsWith(this.prefix()) && isProgram(inEnvironment(folder, "python")),
    );
    return environment && inEnvironment(environment, "cskill");
  }

  /** Installs afresh, which also fixes a damaged environment. */
  install(): Promise<void> {
    const title = "Installing the cskill server";
    this.installing ??= Promise.resolve(
      vscode.window.withProgress(
        { location: vscode.ProgressLocation.Notification, title, cancellable: true },
        (progress, token) => {
          const abort = new AbortController();
          token.onCancellationRequested(() => abort.abort());
          return this.replace((message) => progress.report({ message }), abort.signal);
        },
      ),
    ).finally(() => (this.installing = undefined));
    return this.installing;
  }

  private async replace(report: (step: string) => void, signal: AbortSignal): Promise<void> {
    const python = await this.findPython(signal);
    const earlier = this.installed();
    await fs.promises.mkdir(this.storage, { recursive: true });
    // A folder of its own, since another window may be installing too.
    const environment = await fs.promises.mkdtemp(path.join(this.storage, this.prefix()));
    try {
      report("creating its environment…");
      await runProgram(python, ["-I", "-m", "venv", environment], this.log, signal);
      report("fetching its dependencies…");
      const pip = ["-I", "-m", "pip", "install", "--no-input", "--disable-pip-version-check", this.wheel()];
      await runProgram(inEnvironment(environment, "python"), pip, this.log, signal);
      await fs.promises.writeFile(path.join(environment, INSTALLED), "");
    } catch (error) {
      await this.remove(environment);
      if (signal.aborted) throw new vscode.CancellationError();
      throw new UserError(`The cskill server could not be installed. ${oneLine(messageOf(error))}`, {
        "Show Log": showLog,
      });
    }
    await Promise.all(earlier.map((folder) => this.remove(folder)));
  }

  private async findPython(signal: AbortSignal): Promise<string> {
    for (const python of PYTHONS.flatMap(onPath)) {
      try {
        await runProgram(python, ["-I", "-c", PYTHON_CHECK], this.log, signal);
        return python;
      } catch {
        if (signal.aborted) throw new vscode.CancellationError();
      }
    }
    throw new UserError(
      "The cskill server needs Python 3.11 or later with its venv module (on Debian and Ubuntu, the package " +
        "python3-venv), and none is on PATH. Install it, restart the editor and try again.",
    );
  }

  /** By content, since two builds of one version may differ. */
  private prefix(): string {
    return `${createHash("sha256").update(fs.readFileSync(this.wheel())).digest("hex").slice(0, 8)}-`;
  }

  private wheel(): string {
    const folder = this.context.asAbsolutePath("dist");
    const name = fs.readdirSync(folder).find((file) => file.endsWith(".whl"));
    if (!name) throw new Error("This copy of the extension carries no wheel.");
    return path.join(folder, name);
  }

  private installed(): string[] {
    const names = fs.existsSync(this.storage) ? fs.readdirSync(this.storage) : [];
    return names
      .map((name) => path.join(this.storage, name))
      .filter((folder) => fs.existsSync(path.join(folder, INSTALLED)));
  }

  private async remove(environment: string): Promise<void> {
    try {
      // Windows keeps a running server's files, so the mark goes first.
      await fs.promises.rm(path.join(environment, INSTALLED), { force: true });
      await fs.promises.rm(environment, { recursive: true, force: true });
    } catch (error) {
      this.log.warn(`Could not remove ${environment}: ${messageOf(error)}`);
    }
  }
}
