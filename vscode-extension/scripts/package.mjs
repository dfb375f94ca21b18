// Packs cskill.vsix: the bundled extension, and the server's wheel for users who have no server.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const extension = resolve(import.meta.dirname, "..");
const repository = resolve(extension, "..");
const dist = join(extension, "dist");

/** The project's own environment, else the one that is active. */
function python() {
  const own = join(repository, ".venv", process.platform === "win32" ? "Scripts/python.exe" : "bin/python");
  return existsSync(own) ? own : "python";
}

function buildWheel() {
  execFileSync(python(), ["-m", "build", "--quiet", "--wheel", "--outdir", dist, repository], {
    stdio: "inherit",
  });
  const { version } = JSON.parse(readFileSync(join(extension, "package.json"), "utf8"));
  const wheel = readdirSync(dist).find((name) => name.endsWith(".whl"));
  if (!wheel?.startsWith(`cskill-${version}-`)) {
    throw new Error(`package.json has version ${version}, but the server's wheel is ${wheel}.`);
  }
}

rmSync(dist, { recursive: true, force: true });
buildWheel();
await build({
  entryPoints: [join(extension, "src/extension.ts")],
  outfile: join(dist, "extension.js"),
  bundle: true,
  minify: true,
  keepNames: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});
await createVSIX({
  cwd: extension,
  packagePath: join(extension, "cskill.vsix"),
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
