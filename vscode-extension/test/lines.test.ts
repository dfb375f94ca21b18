import assert from "node:assert/strict";
import { test } from "node:test";
import { broughtTo, sideOf } from "../src/moves/lines";

const sides = { before: "# desk\r\n- old\r\n- other\r\n", after: "# desk\r\n- new\r\n- other\r\n" };

test("a text is brought to either side with its later edits", () => {
  const edited = "# desk\r\nMine.\r\n- new\r\n";
  assert.equal(sideOf(edited, sides), "after");
  assert.equal(broughtTo("before", edited, sides), "# desk\r\nMine.\r\n- old\r\n");
  assert.equal(broughtTo("after", edited, sides), edited);
  assert.equal(broughtTo("after", sides.before, sides), sides.after);
});

test("a text whose changed line was edited, or copied, is on neither side", () => {
  for (const text of ["# desk\r\n- newer\r\n", `${sides.after}- new\r\n`])
    assert.equal(broughtTo("before", text, sides), undefined);
});

test("a change that adds lines is known only by its whole texts", () => {
  const added = { before: "a\n", after: "a\nb\n" };
  assert.equal(broughtTo("before", "a\nb\n", added), "a\n");
  assert.equal(sideOf("a\nb\nc\n", added), undefined);
});
