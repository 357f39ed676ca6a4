// Every guess about a label, with the line that would settle it.

import { asTyped, element } from "../page.js";
import { badge, message, muted, sentence, share, whole } from "./content.js";
import { Table, choices } from "./table.js";

export function guesses(systems) {
  // The truth is the same for all systems, and so are the guesses about it.
  const rows = systems.flatMap((system, side) => unpacked(system).filter((row) => !side || row.side !== "truth"));
  if (!rows.length) return [element("p", { class: "card muted" }, "None was needed: every label has one meaning.")];
  const counts = new Map();
  for (const { kind } of rows) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  const kinds = [null, ...counts.keys()];
  const titles = kinds.map((kind) => [kind ?? "all", muted(whole(kind ? counts.get(kind) : rows.length))]);
  const pixels = { title: "Pixels", hint: "The share of pixels that have this label", kind: "number", value: (row) => row.share, cell: (row) => share(row.share) };
  const table = new Table({
    columns: [
      { title: "Label", kind: "name", rising: true, value: (row) => row.label, cell: (row) => [asTyped(row.label), element("small", {}, row.side !== "truth" && badge(row.system), `in the ${row.side}`)] },
      pixels,
      { title: "Guess", kind: "guess", rising: true, value: (row) => row.kind, cell: guess },
      { title: "The line that settles it", kind: "fix", cell: fix },
    ],
    rows,
    noun: ["guess", "guesses"],
    first: 5,
    sortBy: pixels,
    texts: (row) => [row.label, row.concept, row.kind],
    placeholder: "Search labels",
    kind: "guesses",
    tools: [choices("Kind of guess", titles, (chosen) => table.filter((row) => !chosen || row.kind === kinds[chosen]))],
  });
  const leftOut = systems.reduce((sum, system) => sum + system.guesses.leftOut, 0);
  if (!leftOut) return [table.element];
  return [table.element, element("p", { class: "muted" }, `${whole(leftOut)} more, with the fewest pixels of their kind, are left out. The CSV and JSON results list every phrase.`)];
}

function unpacked(system) {
  const { fields, texts, rows } = system.guesses;
  return rows.map((packed) => {
    const row = { system, packed, share: packed[0], chosen: 0 };
    fields.forEach((field, i) => (row[field] = texts[packed[i + 1]]));
    return row;
  });
}

const guess = ({ kind, concept, fix }) => [element("b", {}, kind), concept && asTyped(`: ${concept}`), element("small", {}, message(sentence(fix)))];

function fix(row) {
  const { fields, texts } = row.system.guesses;
  const offered = row.packed.slice(fields.length + 1).map((position) => texts[position]);
  const [descriptions, lines] = [0, 1].map((parity) => offered.filter((_, i) => i % 2 === parity));
  if (!lines.length) return muted("–");
  const line = element("code", {}, row.start + lines[row.chosen]);
  const copy = element("button", { onclick: () => copyLine(line, copy) }, "Copy");
  const choose = (event) => {
    row.chosen = event.target.selectedIndex;
    line.textContent = row.start + lines[row.chosen];
    copy.textContent = "Copy";
  };
  const options = descriptions.map((description) => element("option", {}, description));
  const select = element("select", { "aria-label": `What ${row.label} means`, onchange: choose }, ...options);
  select.selectedIndex = row.chosen;
  return [options.length > 1 && select, element("div", { class: "line" }, line, copy), element("small", { class: "as-typed" }, row.where)];
}

async function copyLine(line, button) {
  getSelection().selectAllChildren(line);
  try {
    await navigator.clipboard.writeText(line.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from pages that came over plain HTTP.
    button.textContent = "Selected";
  }
}
