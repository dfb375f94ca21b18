import type { Finding } from "../protocol";
import { actionRow, inputRow, placeRow, Row, textRow } from "../rows";
import { count, oneLine } from "../text";
import type { Proposal } from "./proposal";

const LABELS = { code: "New code", specs: "New specs", migration: "Migration", examples: "Drafted examples" };

export function proposalRow(proposal: Proposal): Row {
  const { id, kind, name, preview, facts, warnings, notes, manual, findings = [], ofCommands } = proposal;
  return new Row(LABELS[kind], "git-pull-request", `${name} · not written yet`).with([
    actionRow("Accept", "check", "acceptPreview", id),
    actionRow("Reject", "close", "rejectPreview", id),
    ...preview.files.map(({ path, before, movedFrom }, at) => {
      const icon = movedFrom ? "diff-renamed" : before === null ? "diff-added" : "diff-modified";
      return new Row(path, icon).does("openDiff", id, at);
    }),
    ...warnings.map((warning) => new Row(warning, "warning")),
    ...factRows(facts),
    ...noteRows(notes),
    ...manualRows(manual),
    ...findingRows(findings, ofCommands),
  ]);
}

export function factRows(facts: string[]): Row[] {
  return facts.map((fact) => (fact.includes("\n") ? textRow("Note", "info", fact) : new Row(fact, "info")));
}

/** Each opens the text at its promise or its command, and has what was run. */
export function findingRows(findings: Finding[], ofCommands = false): Row[] {
  const rows = findings.map(({ message, prompt, path, line, location }) =>
    placeRow(oneLine(message), "warning", `${path}:${line}`, location).with([inputRow(prompt, ofCommands)]),
  );
  const label = ofCommands ? "Commands that fail" : "Promises not kept";
  return rows.length > 0 ? [new Row(label, "checklist", String(rows.length)).with(rows)] : [];
}

export function noteRows(notes: string[]): Row[] {
  return notes.map((note) => textRow("Note", "info", note));
}

export function manualRows(steps: Proposal["manual"]): Row[] {
  const byCause = new Map<string, Proposal["manual"]>();
  for (const step of steps) {
    const cause = step.cause ?? step.message;
    byCause.set(cause, [...(byCause.get(cause) ?? []), step]);
  }
  const rows = [...byCause].flatMap(([cause, group]) => {
    const places = group.map(({ message, path, line, location }) =>
      placeRow(message, "tools", `${path}:${line}`, location),
    );
    return places.length > 1 ? [new Row(cause, "tools", count(places.length, "place")).with(places)] : places;
  });
  return rows.length > 0 ? [new Row("Left for you", "checklist", String(steps.length)).with(rows)] : [];
}
