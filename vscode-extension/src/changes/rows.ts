import type { Finding, Undone } from "../protocol";
import { actionRow, fileLabels, inputRow, placeRow, Row, textRow } from "../rows";
import { count, oneLine } from "../text";
import type { Proposal } from "./proposal";

const LABELS = { code: "New code", specs: "New specs", migration: "Migration", examples: "Drafted examples" };

export function proposalRow(proposal: Proposal): Row {
  const { id, kind, name, preview, facts, warnings, notes, manual, findings = [], ofCommands } = proposal;
  // Those of a generation lead from the skill, and are short.
  const labels =
    kind === "migration" || kind === "examples" ? fileLabels(preview.files.map(({ path }) => path)) : [];
  return new Row(LABELS[kind], "git-pull-request", `${name} · not written yet`).with([
    actionRow("Accept", "check", "acceptPreview", id),
    actionRow("Reject", "close", "rejectPreview", id),
    ...preview.files.map(({ path, before, movedFrom }, at) => {
      const icon = movedFrom ? "diff-renamed" : before === null ? "diff-added" : "diff-modified";
      const row = new Row(labels[at]?.name ?? path, icon, labels[at]?.folder);
      return Object.assign(row, { tooltip: path }).does("openDiff", id, at);
    }),
    ...warnings.map((warning) => new Row(warning, "warning")),
    ...factRows(facts),
    ...noteRows(notes),
    ...manualRows(manual),
    ...findingRows(findings, ofCommands),
  ]);
}

/** An undo puts back the files that a change replaced, and removes those that it added. */
export function undoneReport({ restored, removed }: Undone): { headline: string; rows: Row[] } {
  const parts = [
    { verb: "Restored", icon: "discard", files: restored.filter((path) => !removed.includes(path)) },
    { verb: "Removed", icon: "trash", files: removed },
  ].filter(({ files }) => files.length > 0);
  const done = parts.map(
    ({ verb, files }, at) => `${at ? verb.toLowerCase() : verb} ${count(files.length, "file")}`,
  );
  return {
    headline: done.join(", ") || "No file had to change",
    rows: parts.map(({ verb, icon, files }) =>
      textRow(parts.length > 1 ? verb : "Files", icon, files.join("\n")),
    ),
  };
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
    const labels = group.length > 1 ? fileLabels(group.map(({ path }) => path)) : [];
    const places = group.map(({ message, path, line, location }, at) => {
      const label = labels[at];
      const row = placeRow(message, "tools", `${path}:${line}`, location);
      if (!label) return row;
      // Their messages begin alike, so the place comes first.
      const place = new Row(
        `${label.name}:${line}`,
        "tools",
        [label.folder, message].filter(Boolean).join(" · "),
      );
      return Object.assign(place, { tooltip: row.tooltip, click: row.click });
    });
    return places.length > 1 ? [new Row(cause, "tools", count(places.length, "place")).with(places)] : places;
  });
  return rows.length > 0 ? [new Row("Left for you", "checklist", String(steps.length)).with(rows)] : [];
}
