// Runs test/ in Node alone. Bundling strips the types, and fails for a module that imports `vscode`.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { build } from "esbuild";

const outdir = mkdtempSync(join(tmpdir(), "cskill-extension-"));
try {
  await build({
    absWorkingDir: resolve(import.meta.dirname, ".."),
    entryPoints: ["test/*.test.ts"],
    outdir,
    bundle: true,
    sourcemap: "inline",
    platform: "node",
  });
  const flags = ["--enable-source-maps", "--test", "--test-timeout=120000", "--test-reporter=spec"];
  const files = readdirSync(outdir).map((name) => join(outdir, name));
  const { status } = spawnSync(process.execPath, [...flags, ...process.argv.slice(2), ...files], {
    stdio: "inherit",
  });
  process.exitCode = status ?? 1;
} finally {
  rmSync(outdir, { recursive: true });
}
