// An experiment's tables, and the choice of the methods to show in full.

import { asTyped, element } from "../page.js";
import { badge, content, fixed, isKnown, muted, several } from "./content.js";
import { track } from "./marks.js";
import { Table } from "./table.js";

/** The position of the method with the highest frequency score. */
export function leader() {
  const scores = content.experiment.rows.map((row) => row.frequency.score);
  return scores.indexOf(Math.max(...scores));
}

export function methods(onPick) {
  const { rows, seeds } = content.experiment;
  const clock = isKnown(rows[0].cpu_seconds) ? "cpu_seconds" : "seconds";
  const name = {
    title: "Method",
    kind: "name",
    rising: true,
    value: (row) => row.name,
    cell: (row) => element("button", { class: "link", title: "Show in full", onclick: () => onPick(rows.indexOf(row)) }, asTyped(row.name)),
  };
  const figure = (key, title, hint) => {
    const best = Math.max(...rows.map((row) => row[key].best ?? 0));
    return { title, hint, kind: "number", value: (row) => row[key].score, cell: (row) => mean(row[key], 3, best, seeds.length > 1) };
  };
  const columns = [
    name,
    figure("annotation", "Annotation", "The share of a photo's keywords that were guessed"),
    figure("range_share", "Range", "The share of what a perfect prediction would earn"),
    figure("frequency", "Frequency"),
    figure("precision", "Precision", "Of the words given to whole photos, averaged over words"),
    figure("recall", "Recall", "Of the photos' keywords, averaged over words"),
    figure("miou", "mIoU"),
    figure("coverage", "Coverage"),
    { title: "Fit", hint: `${clock === "seconds" ? "Time" : "CPU time"} of one fit, without features`, kind: "number", rising: true, value: (row) => row[clock], cell: (row) => `${fixed(row[clock], 1)} s` },
  ];
  return [...new Set(rows.map((row) => row.group))].map((group) => {
    const members = rows.filter((row) => row.group === group);
    const tools = [element("h3", {}, asTyped(group))];
    return new Table({ columns, rows: members, noun: ["method", "methods"], first: members.length, tools, kind: "methods dense" }).element;
  });
}

/** Barnard's measures have a best possible, and are set beside it and the prior. */
function mean({ score, deviation, prior, best }, digits, top, hasSeeds) {
  const figure = element("span", {}, fixed(score, digits));
  if (!isKnown(best)) return [figure, hasSeeds && isKnown(deviation) && element("small", {}, `±${fixed(deviation, digits)}`)];
  return [
    element("span", { class: "meter" }, track(score / top), figure, hasSeeds && element("small", { class: isKnown(deviation) ? "" : "blank" }, `±${fixed(deviation ?? 0, digits)}`)),
    element("small", {}, `${prior ? `${fixed(score / prior, 2)} × prior · ` : ""}best ${fixed(best, digits)}`),
  ];
}

export function methodsLead() {
  const { words, train_photos: trainPhotos, split, seeds } = content.experiment;
  const spread = seeds.length > 1 ? ` Figures are the mean and standard deviation over ${several(seeds.length, "seed")}.` : "";
  return `${several(words, "word")} learned from ${several(trainPhotos, "photo")}, and scored on the ${split} photos.${spread} Click a method to see it in full.`;
}

/** `onChange` gets the positions of the one or two methods to show. */
export function picker(onChange) {
  const { rows, seeds } = content.experiment;
  const options = () => content.systems.map(({ name }, index) => element("option", { value: index }, name));
  const change = () => onChange([first.value, second.value].filter(Boolean).map(Number));
  const first = element("select", { "aria-label": "Method to show", onchange: change }, ...options());
  const second = element("select", { "aria-label": "Method to compare it with", onchange: change }, element("option", { value: "" }, "no other"), ...options());
  const bar = element(
    "div",
    { class: "picker" },
    element("span", { class: "system" }, badge({ letter: "A", name: "" }), first),
    rows.length > 1 && element("span", { class: "system" }, badge({ letter: "B", name: "" }), second),
    muted(`All that follows is from seed ${seeds[0]}.`),
  );
  const pick = (index) => {
    first.value = index;
    change();
  };
  return { bar, pick };
}
