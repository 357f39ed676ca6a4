// The table of classes, and the commonest confusions.

import { asTyped, element } from "../page.js";
import { figureColumns } from "./columns.js";
import { badge, content, exists, fixed, muted, several, share, systemName } from "./content.js";
import { examplesLink } from "./examples.js";
import { call, stack, swatch, track, verdictOf, verdictTag, wordOrSilence } from "./marks.js";
import { Table } from "./table.js";

const FIRST_WORDS = 3;
// How many measures have room beside frequency.
const [ALONE, COMPARED] = [4, 1];

/** Each measure gives its first column. Those that have no room are chosen from a list. */
export function classes(systems) {
  const offered = content.measures.filter(({ key }) => exists(systems, key)).flatMap(({ columns }) => Object.entries(columns).slice(0, 1));
  const room = systems.length === 1 ? ALONE : COMPARED;
  if (offered.length <= room) return [classTable(systems, offered, [])];
  const groups = Array.from({ length: Math.ceil(offered.length / room) }, (_, place) => offered.slice(place * room, (place + 1) * room));
  const options = groups.map((group) => element("option", {}, group.map(([, title]) => title).join(", ")));
  const list = element("select", { "aria-label": "Measures to show", onchange: choose }, ...options);
  const holder = element("div", {}, classTable(systems, groups[0], [list]));
  function choose() {
    const typed = holder.querySelector("input").value;
    holder.replaceChildren(classTable(systems, groups[list.selectedIndex], [list]));
    Object.assign(holder.querySelector("input"), { value: typed }).dispatchEvent(new Event("input"));
    list.focus();
  }
  return [holder];
}

function classTable(systems, measures, tools) {
  const isAlone = systems.length === 1;
  const figure = (key) => (row, index) => row.by[index][key];
  const size = { title: "Pixels", hint: "Its share of the truth's pixels", kind: "number", value: (row) => row.share, cell: (row) => share(row.share) };
  const plain = { cell: (value) => fixed(value) };
  const columns = [
    { title: "Class", kind: "name", rising: true, value: (row) => row.name, cell: (row) => className(row, systems) },
    size,
    ...figureColumns(systems, isAlone ? "Frequency" : "Freq.", figure("frequency"), { hint: "The frequency score on this class's concept", ...(isAlone ? {} : plain) }),
    ...measures.flatMap(([key, title], place) => figureColumns(systems, title, figure(key), place ? { ...plain, kind: "minor" } : isAlone ? {} : plain)),
    {
      title: "Was called",
      hint: "Sorts by the share that got the same concept",
      kind: "called",
      value: (row) => (row.share ? systems.reduce((sum, { index }) => sum + row.by[index].verdicts[0], 0) : null),
      cell: (row) => (row.share ? systems.map((system) => called(system, row.by[system.index])) : muted("Not in the truth")),
    },
  ];
  const texts = (row) => [row.name, ...row.concepts, ...systems.flatMap(({ index }) => row.by[index].called.map(([word]) => word))];
  const placeholder = "Search classes and words";
  return new Table({ columns, tools, rows: content.classes, noun: ["class", "classes"], texts, placeholder, sortBy: size, kind: isAlone ? "classes" : "classes dense" }).element;
}

function className({ name, id, concepts, place, images }, systems) {
  const facts = [id === null ? "" : `id ${id}`, concepts.join(" | ")].filter((fact) => fact && fact !== name);
  return [examplesLink(asTyped(name), images, { place }, systems), element("small", { class: "as-typed" }, facts.join(" · "))];
}

function called(system, { called, verdicts, others }) {
  const first = system.letter ? FIRST_WORDS - 1 : FIRST_WORDS;
  const chips = called.map(([word, verdict, part]) =>
    element("li", { title: verdictOf(verdict).name }, swatch(verdict), wordOrSilence(word), muted(share(part, 0)), element("span", { class: "for-screen-readers" }, verdictOf(verdict).name)),
  );
  const list = element("ul", { class: "words" }, ...chips.slice(0, first));
  const rest = called.length - first + others;
  if (rest > 0) {
    const unfold = (event) => event.currentTarget.parentNode.replaceWith(...chips.slice(first), others ? element("li", { class: "muted" }, `and ${others} more`) : "");
    list.append(element("li", {}, element("button", { class: "link", "aria-label": `Show ${several(rest, "more word")}`, onclick: unfold }, `+${rest}`)));
  }
  return element("div", {}, badge(system), stack(verdicts), list);
}

export function confusions(systems) {
  const largest = Math.max(...systems.map((system) => system.confusions[0]?.share ?? 0));
  const tables = systems.map((system) => {
    if (!system.confusions.length) return element("p", { class: "card muted" }, "Nothing was confused.");
    const pixels = {
      title: "Of all pixels",
      kind: "number",
      value: (row) => row.share,
      cell: (row) => element("span", { class: "meter" }, track(row.share / largest, system.letter), share(row.share)),
    };
    const columns = [
      { title: "Truth → word", kind: "name", rising: true, value: (row) => row.truth, cell: (row) => examplesLink(call(row.truth, row.word), row.images, row, [system]) },
      { title: "Verdict", rising: true, value: (row) => row.verdict, cell: (row) => verdictTag(row.verdict) },
      { title: "Of the class", kind: "number minor", value: (row) => row.ofClass, cell: (row) => share(row.ofClass) },
      pixels,
    ];
    return new Table({ columns, rows: system.confusions, noun: ["confusion", "confusions"], first: 8, sortBy: pixels, kind: system.letter && "dense" }).element;
  });
  return [element("div", { class: "sides" }, ...tables.map((table, side) => element("div", {}, systems[side].letter && element("h3", {}, systemName(systems[side])), table)))];
}
