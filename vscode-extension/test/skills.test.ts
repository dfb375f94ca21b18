import assert from "node:assert/strict";
import { test } from "node:test";
import { menuWords } from "../src/skills/abilities";
import { collectionsOf, shapesFor } from "../src/skills/choices";
import { rowsBelow, topRows, uriOfRow } from "../src/skills/grouping";
import { describeState } from "../src/skills/states";
import { location, skill, skillMd } from "./samples";

test("a row is offered the actions that fit its skill", () => {
  const exampleProblems = [{ message: "not valid TOML", location: location("file:///examples.toml", 0) }];
  assert.equal(menuWords(skill("code")), "runs debuggable code drafts untested migrates");
  assert.equal(
    menuWords(skill("python", { entry: "file:///src/index.py" })),
    "runs code drafts untested migrates",
  );
  assert.equal(
    menuWords(skill("tested", { exampleProblems })),
    "runs debuggable code examples drafts migrates",
  );
  assert.equal(
    menuWords(skill("spec", { entry: null, specs: 1, exampleProblems })),
    "specs examples migrates",
  );
  assert.equal(menuWords(skill("desk", { entry: null, hasCode: false })), "runs debuggable migrates");
  assert.equal(menuWords(skill("page", { entry: null, hasCode: false, runs: false })), "");
  assert.equal(menuWords(skillMd("scripted")), "runs drafts untested");
  assert.equal(menuWords(skillMd("tested", { exampleProblems })), "runs examples drafts");
  assert.equal(menuWords(skillMd("prose", { runs: false })), "");
});

test("a new skill may be of each kind, and that of its folder comes first", () => {
  const labels = (kind: "cskill" | "skill") => shapesFor(kind).map(({ label }) => label);
  assert.deepEqual(labels("cskill"), ["JavaScript", "From a spec", "Python", "Orchestrator", "SKILL.md"]);
  assert.deepEqual(labels("skill"), ["SKILL.md", "JavaScript", "From a spec", "Python", "Orchestrator"]);
});

test("a collection has only SKILL.md skills, and is not itself a skill", () => {
  const at = (path: string) => skillMd("any", { uri: `file:///${path}` });
  const skills = [skill("code"), at("skills/mixed"), at("science/a"), at("science/b"), at("science/b/inner")];
  assert.deepEqual(collectionsOf(skills), ["file:///science"]);
});

test("a state comes with its counts", () => {
  assert.equal(describeState(skill("a")), "ready");
  assert.equal(
    describeState(skill("a", { state: "broken", errors: 2, warnings: 1, stale: 1 })),
    "broken · 2 errors · 1 warning",
  );
  assert.equal(describeState(skill("a", { state: "stale", stale: 2 })), "stale · 2 modules");
  assert.equal(describeState(skill("a", { state: "not-generated", warnings: 1 })), "not generated");
});

test("grouped skills lie under their orchestrators, even if those allow each other", () => {
  const uri = (name: string) => skill(name).uri;
  const all = [
    skill("alone"),
    skill("back", { plans: true, allows: [uri("front")] }),
    skill("front", { plans: true, allows: ["back", "gone", "total"].map(uri) }),
    skill("total"),
  ];
  const skills = new Map(all.map((one) => [one.uri, one]));

  assert.deepEqual(topRows(skills), ["back", "front", "alone"].map(uri));
  const below = rowsBelow(skills, uri("front"));
  assert.deepEqual(below.map(uriOfRow), ["back", "total"].map(uri));
  assert.deepEqual(
    below.flatMap((row) => rowsBelow(skills, row)),
    [],
  );
});
