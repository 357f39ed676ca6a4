// The scores with their intervals, and the chart of verdicts.

import { element } from "../page.js";
import { badge, content, digitsFor, fixed, isKnown, message, muted, sentence, share, signed, systemName } from "./content.js";
import { paint, shape, stack, verdictTag } from "./marks.js";

// The most cards in a row, by the width of the screen. Each count divides the grid's columns.
const ALONE = { wide: 6, medium: 4, narrow: 2 };
const COMPARED = { wide: 5, medium: 3, narrow: 1 };
const COLUMNS = 60;

/** The columns that each card spans, so that every row is full and rows differ by one card at most. */
function spans(count, most) {
  if (!count) return [];
  const first = Math.ceil(count / Math.ceil(count / most));
  return [...Array(first).fill(COLUMNS / first), ...spans(count - first, most)];
}

export function scores(systems) {
  const cards = content.measures.map((measure) => card(measure, systems));
  for (const [screen, most] of Object.entries(systems.length > 1 ? COMPARED : ALONE)) {
    spans(cards.length, most).forEach((span, place) => cards[place].style.setProperty(`--${screen}`, span));
  }
  return [element("div", { class: `scores ${systems.length > 1 ? "two" : ""}` }, ...cards), ...cautions(systems)];
}

function card({ key, title, meaning }, systems) {
  const found = systems.map((system) => system.scores[key]);
  const { reason } = found.find((figures) => figures.reason) ?? {};
  return element(
    "article",
    { class: "card score", "data-measure": key },
    element("h3", {}, title),
    element("div", { class: "figures" }, ...systems.map((system, side) => figure(system, found[side])), systems.length > 1 && difference(key, found)),
    element("p", { class: "small" }, message(reason ? `There is none: ${reason}.` : meaning), systems.length === 1 && found[0].rule && muted(message(` ${sentence(found[0].rule)}`))),
    parts(systems, found),
  );
}

function figure(system, { score, low, high }) {
  const at = (value) => `${Math.max(0, Math.min(1, value)) * 100}%`;
  const whisker = isKnown(low) && element("b", { style: `left:${at(low)};right:calc(100% - ${at(high)})` });
  return element(
    "div",
    { class: "figure" },
    element("div", { class: "value" }, badge(system), element("strong", {}, fixed(score))),
    element("span", { class: `track ${system.letter}`, "aria-hidden": "true" }, element("i", { style: `width:${at(score ?? 0)}` }), whisker),
    element("div", { class: "interval muted" }, isKnown(low) ? `[${fixed(low)}, ${fixed(high)}]` : "\u00a0"),
  );
}

function difference(key, [a, b]) {
  if (!isKnown(a.score) || !isKnown(b.score)) return null;
  const { difference = b.score - a.score, low, high, warning } = content.differences?.[key] ?? {};
  const [outcome, kind] = low > 0 ? ["▲ B is ahead", "up"] : high < 0 ? ["▼ A is ahead", "down"] : ["No clear lead", ""];
  return element(
    "div",
    { class: "difference" },
    element("div", {}, muted("B − A "), element("strong", {}, signed(difference))),
    isKnown(low) && element("div", { class: "interval muted" }, `[${signed(low)}, ${signed(high)}]`),
    isKnown(low) && element("div", { class: `change ${warning ? "" : kind}` }, outcome, warning && muted(", but see below")),
  );
}

function parts(systems, found) {
  const rows = Object.keys(Object.assign({}, ...found.map(({ parts }) => parts))).map((name) => {
    const written = ({ parts }) => fixed(parts[name], name === "score" ? digitsFor(found[0].parts.score) : 3);
    return element("tr", {}, element("th", { scope: "row" }, name), ...found.map((figures) => element("td", {}, written(figures))));
  });
  const letters = systems.length > 1 && rows.length > 0 && element("tr", {}, element("td"), ...systems.map(({ letter }) => element("th", { scope: "col" }, letter)));
  return element("table", { class: "parts" }, element("tbody", {}, letters, ...rows));
}

/** Each warning about intervals once, after the measures that it is about. */
function cautions(systems) {
  const about = new Map();
  for (const { key, title } of content.measures) {
    for (const figures of [...systems.map((system) => system.scores[key]), content.differences?.[key]]) {
      if (figures?.warning && !systems[0].scores[key].reason) about.set(figures.warning, new Set([...(about.get(figures.warning) ?? []), title]));
    }
  }
  return [...about].map(([warning, titles]) =>
    element("p", { class: "caution small" }, element("b", {}, `${[...titles].join(", ")}: `), message(/[.!]$/.test(warning) ? warning : sentence(warning))),
  );
}

export function verdicts(systems) {
  const sharesOf = (system) => content.verdicts.map(({ name }) => system.verdicts[name]);
  const bars = systems.map((system) => element("div", { class: "whole" }, system.letter && systemName(system), stack(sharesOf(system), "large")));
  const rows = content.verdicts.map(({ name, meaning }, place) =>
    element(
      "tr",
      { class: systems.some((system) => system.verdicts[name]) ? "" : "unused" },
      element("th", { scope: "row" }, verdictTag(place)),
      ...systems.map((system) => {
        const part = system.verdicts[name];
        const bar = shape("svg", { class: "stack", "aria-hidden": "true" }, shape("rect", { width: `${(part ?? 0) * 100}%`, height: "100%", fill: paint(place) }));
        return element("td", { class: "amount" }, element("span", { class: "meter" }, badge(system), element("b", {}, share(part)), bar));
      }),
      element("td", { class: "meaning muted small" }, meaning),
    ),
  );
  return [element("div", { class: "card chart" }, ...bars, element("table", {}, element("tbody", {}, ...rows)))];
}
