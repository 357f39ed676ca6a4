// The table of the study, once a rater has finished.

import { asTyped, byId, counted, element } from "../page.js";
import { QUESTIONS } from "./questions.js";

const ORDER = ["range", "frequency", "generic"];
const VERDICTS = { a: "A is preferred", b: "B is preferred", equal: "Neither is preferred" };
const SIDES = { a: "A", equal: "Equal", b: "B" };

const whole = (share) => `${Math.round(share * 100)}%`;
const swatch = (side) => element("span", { class: `swatch ${side}` });

export function drawResults({ systems, questions, raters }) {
  const asked = ORDER.filter((question) => questions[question]);
  byId("systems").replaceChildren(
    ...["a", "b"].flatMap((side) => [
      element("dt", {}, swatch(side), SIDES[side]),
      element("dd", {}, asTyped(systems[side])),
    ]),
  );
  byId("cards").replaceChildren(...asked.map((question) => card(question, questions[question])));
  byId("explanation").textContent = asked.some((question) => questions[question].automatic)
    ? "“Pair by pair” tells how often the rater and that photo's scores chose the same side, where both chose one. " +
      "The generic question has no score of its own, and is set against frequency."
    : "Start locsem judge with --truth to set these answers against the automatic scores.";
  const heads = asked.map((question) => element("th", { class: "number" }, QUESTIONS[question].title));
  const row = ({ name, questions: own }) =>
    element("tr", {}, element("th", { scope: "row" }, asTyped(name)), ...asked.map((question) => cell(own[question])));
  byId("by-rater").replaceChildren(
    element("thead", {}, element("tr", {}, element("th", {}, "Rater"), ...heads)),
    element("tbody", {}, ...raters.map(row)),
  );
}

function cell(given) {
  if (!given) return element("td", { class: "number muted" }, "no answers");
  const count = element("div", { class: "muted small" }, counted(given.answers, "answer"));
  return element("td", { class: "number" }, `${whole(given.a)} / ${whole(given.b)}`, count);
}

function card(question, given) {
  const bars = Object.keys(SIDES).filter((side) => given[side]).map((side) => {
    const bar = element("span", { class: side });
    bar.style.flex = given[side] * 100;
    return bar;
  });
  const key = Object.entries(SIDES).map(([side, name]) => element("span", {}, swatch(side), `${name} ${whole(given[side])}`));
  const fact = (name, value, kind = "") => [element("dt", {}, name), element("dd", { class: kind }, value)];
  const facts = fact("Answers", given.answers);
  if (given.automatic) {
    const { share, agrees, alike, decided } = given.automatic;
    const { a, b } = share ?? given.automatic;
    const verdict = agrees === null ? ["a tie"] : agrees ? ["✓ yes", "yes"] : ["✕ no", "no"];
    facts.push(
      ...fact(`${share ? "Share of range" : "Score"}, A / B`, `${a.toPrecision(3)} / ${b.toPrecision(3)}`),
      ...fact("The score agrees", ...verdict),
      ...fact("Pair by pair", `${alike} of ${decided}`),
    );
  }
  return element(
    "article",
    { class: "card", id: `card-${question}` },
    element("h3", {}, QUESTIONS[question].title),
    element("p", { class: "muted small" }, QUESTIONS[question].ask),
    element("p", { class: "verdict" }, VERDICTS[given.preferred]),
    element("div", { class: "shares" }, ...bars),
    element("div", { class: "shares-key" }, ...key),
    element("dl", { class: "facts" }, ...facts),
  );
}
