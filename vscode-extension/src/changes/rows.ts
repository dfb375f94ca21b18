import { actionRow, placeRow, Row, textRow } from "../rows";
import { count } from "../text";
import type { Proposal } from "./proposal";

export function proposalRow({ id, kind, name, preview, facts, warnings, notes, manual }: Proposal): Row {
  const label = { code: "New code", specs: "New specs", migration: "Migration" }[kind];
  return new Row(label, "git-pull-request", `${name} · not written yet`).with([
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
  ]);
}

export function factRows(facts: string[]): Row[] {
  return facts.map((fact) => new Row(fact, "info"));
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
