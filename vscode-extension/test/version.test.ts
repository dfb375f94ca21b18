import assert from "node:assert/strict";
import { test } from "node:test";
import { mismatch } from "../src/server/version";

test("a server that lacks anything that the extension uses is too old", () => {
  assert.equal(mismatch(undefined), "old");
  assert.equal(mismatch({}), "old");
  assert.equal(mismatch({ cskill: { protocol: 1 } }), "old");
  assert.equal(mismatch({ cskill: { protocol: 1, revision: 1 } }), "old");
});

test("a later revision is used, and a later protocol is not", () => {
  assert.equal(mismatch({ cskill: { protocol: 1, revision: 99 } }), undefined);
  assert.equal(mismatch({ cskill: { protocol: 2, revision: 1 } }), "new");
});
