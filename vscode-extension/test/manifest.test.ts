import assert from "node:assert/strict";
import { test } from "node:test";
import manifest from "../package.json";
import { MARKERS } from "../src/server/markers";

test("every menu, key and link names a command that is declared", () => {
  const declared = new Set(manifest.contributes.commands.map(({ command }) => command));
  const named = new Set(JSON.stringify(manifest).match(/cskill\.ui\.\w+/g));
  assert.deepEqual(named, declared);
});

test("the files that call for a server are those that activate the extension", () => {
  const files = manifest.activationEvents.flatMap((event) => {
    const [, stems, file] = /^workspaceContains:(?:\*\*\/\{(.*)\}\.md|(.*))$/.exec(event) ?? [];
    return stems?.split(",").map((stem) => `${stem}.md`) ?? file ?? [];
  });
  assert.deepEqual(files, MARKERS);
});

test("no workspace can choose the model", () => {
  const settings = Object.entries(manifest.contributes.configuration.properties).filter(([key]) =>
    key.startsWith("cskill.model."),
  );
  assert.deepEqual(
    new Set(settings.map(([, setting]) => "scope" in setting && setting.scope)),
    new Set(["machine"]),
  );
});
