import { execFile } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";

const WINDOWS = process.platform === "win32";

export function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    // Windows' aliases for programs from its store cannot be followed, only started.
    return WINDOWS ? !fs.lstatSync(file).isDirectory() : fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

export function programFile(stem: string): string {
  return WINDOWS && !/\.exe$/i.test(stem) ? `${stem}.exe` : stem;
}

export function inEnvironment(environment: string, name: string): string {
  return path.join(environment, WINDOWS ? "Scripts" : "bin", programFile(name));
}

/** Every match, in order. Relative entries are passed over: they could point into the workspace. */
export function onPath(name: string): string[] {
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return folders.map((folder) => path.join(folder, programFile(name))).filter(isProgram);
}

/**
 * The program that a setting names: a bare name, or an absolute path. A relative path starts at the
 * workspace's folder, and names nothing if there is none that may supply a program.
 */
export function namedProgram(setting: string, trustedFolder: string | undefined): string | undefined {
  const value = setting
    .replace(/^\$\{workspaceFolder\}/, ".")
    .replace(/^(~|\$\{userHome\})(?=[/\\])/, () => os.homedir());
  if (path.isAbsolute(value) || !/[/\\]/.test(value)) return value || undefined;
  return trustedFolder && path.resolve(trustedFolder, value);
}

/** Runs a program to its end, away from the workspace. A failure's message is the last line of its errors. */
export function runProgram(
  program: string,
  args: string[],
  log: { info(line: string): void },
  signal: AbortSignal,
): Promise<void> {
  log.info(`Running ${program} ${args.join(" ")}`);
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd: os.homedir(), signal, windowsHide: true }, (error, stdout, stderr) => {
      const output = `${stdout}${stderr}`.trim();
      if (output) log.info(output);
      if (error) reject(new Error(stderr.trim().split("\n").at(-1) || error.message));
      else resolve();
    });
  });
}
