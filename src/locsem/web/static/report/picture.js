// One image: truth, prediction and verdicts side by side, with the region under the pointer named.

import { asTyped, element } from "../page.js";
import { Stage } from "../stage.js";
import { badge, content, fixed, isKnown, muted, share } from "./content.js";
import { call, paint, swatch, verdictOf, verdictTag, wordOrSilence } from "./marks.js";

// Paul Tol's light colours and some of his muted ones, which colour-blind readers can tell apart.
const COLOURS = ["#77aadd", "#ee8866", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#aaaa00", "#aa4499", "#332288", "#117733", "#882255", "#bbcc33"];
const SPARE_COLOURS = 4;
const NOTHING = "#20252c";

const tip = element("div", { class: "tip", role: "tooltip", hidden: "" });
document.body.append(tip);
addEventListener("scroll", () => (tip.hidden = true), { passive: true });

// Tracing outlines is the slowest part of the page, so it is done an overlay at a time, between frames.
const undrawn = [];

function drawLater(frame, ...what) {
  if (undrawn.push([frame, ...what]) === 1) requestAnimationFrame(drawNext);
}

function drawNext() {
  setTimeout(() => {
    while (undrawn.length && !undrawn[0][0].isConnected) undrawn.shift();
    if (undrawn.length) overlay(...undrawn.shift());
    if (undrawn.length) requestAnimationFrame(drawNext);
  });
}

/** With a `mark`, all is dark but the class at its `place`, and in the prediction its `word` if it has one. */
export function picture(position, systems, mark) {
  const found = content.gallery.pictures[position];
  const figures = systems.map((system) => {
    const { frequency, miou } = content.images.by[system.index];
    const parts = [muted("frequency"), element("b", {}, fixed(frequency[position]))];
    if (isKnown(miou[position])) parts.push(muted("mIoU"), element("b", {}, fixed(miou[position])));
    return element("span", { class: "system small" }, badge(system), ...parts);
  });
  const calls = systems.map((system) =>
    element(
      "ul",
      { class: "words", "aria-label": "Largest overlaps" },
      system.letter && element("li", {}, badge(system)),
      ...found.by[system.index].calls.map(([truth, word, verdict, part]) =>
        element("li", {}, swatch(verdict), call(truth, word), muted(`${verdictOf(verdict).name}, ${share(part, 0)}`)),
      ),
    ),
  );
  return element(
    "article",
    { class: "card picture" },
    element("header", {}, element("h3", {}, asTyped(content.images.names[position]), found.caption && muted(` ${found.caption}`)), ...figures),
    found.truth && panels(found, systems, mark),
    ...calls,
  );
}

function panels(found, systems, mark) {
  const drawn = systems.map((system) => ({ system, ...found.by[system.index] }));
  const colours = new Map();
  const kept = Math.min(COLOURS.length - SPARE_COLOURS, new Set(found.truth.regions.map(([, key]) => key)).size);
  const colour = ([title, key]) => {
    if (title !== null && !colours.has(key)) {
      // When the colours run out, those of the truth are not used again, or a wrong word would look right.
      colours.set(key, COLOURS[colours.size < kept ? colours.size : kept + ((colours.size - kept) % (COLOURS.length - kept))]);
    }
    return title === null ? NOTHING : colours.get(key);
  };
  const isMarked = ([title, key], layer) => !mark || (layer !== found.truth && "word" in mark ? title === mark.word : key === mark.place);
  // Other names would cover what is marked. A marked class's prediction keeps them, to tell what it was called.
  const tag = (layer) => (region) => (isMarked(region, layer) || (layer !== found.truth && !("word" in mark)) ? region[0] : null);
  const named = (layer) => layer && { layer, fills: layer.regions.map((region) => (isMarked(region, layer) ? colour(region) : NOTHING)), tag: tag(layer) };
  const judged = (layer) => layer && { layer, fills: layer.regions.map((place) => (place < 0 ? NOTHING : paint(place))), tag: (place) => content.verdicts[place]?.name };
  const views = [
    { area: "truth", title: ["Truth"], ...named(found.truth) },
    ...drawn.map(({ system, prediction }, side) => ({ area: `prediction-${side}`, title: [badge(system), "Prediction"], ...named(prediction) })),
    ...drawn.map(({ system, verdicts }, side) => ({ area: `verdicts-${side}`, title: [badge(system), "Verdicts"], ...judged(verdicts) })),
    ...(found.photo ? [{ area: "photo", title: ["Photo"] }] : []),
  ];
  const pointers = views.map(() => element("span", { class: "pointer", "aria-hidden": "true" }));
  const figures = views.map((view, i) => {
    const frame = element("div", { class: "frame", style: `--ratio:${found.truth.width / found.truth.height}` });
    if (view.layer) drawLater(frame, view, found.photo);
    else frame.append(view.area === "photo" ? element("img", { src: found.photo, alt: "" }) : element("p", { class: "muted small" }, "No overlay"));
    frame.append(pointers[i]);
    for (const type of ["pointermove", "pointerdown"]) frame.addEventListener(type, point);
    frame.addEventListener("pointerleave", (event) => event.pointerType === "touch" || leave());
    return element("figure", { class: view.area }, element("figcaption", { class: "system eyebrow" }, ...view.title), frame);
  });
  const grid = element("div", { class: `panels ${systems.length > 1 ? "two" : "one"} ${found.photo ? "on-photo" : ""}` }, ...figures);

  function leave() {
    tip.hidden = true;
    grid.classList.remove("pointed");
  }

  function point(event) {
    const box = event.currentTarget.getBoundingClientRect();
    const [x, y] = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    grid.classList.add("pointed");
    grid.style.setProperty("--x", `${x * 100}%`);
    grid.style.setProperty("--y", `${y * 100}%`);
    const [truth] = regionAt(found.truth, x, y);
    const said = drawn.filter(({ prediction }) => prediction).flatMap(({ system, prediction, verdicts }) => {
      const verdict = regionAt(verdicts, x, y);
      return [muted(badge(system) || "Called"), element("span", { class: "system" }, element("b", {}, wordOrSilence(regionAt(prediction, x, y)[0])), verdict >= 0 && verdictTag(verdict))];
    });
    tip.replaceChildren(muted("Truth"), element("b", {}, truth === null ? element("i", { class: "muted" }, "ignored") : asTyped(truth)), ...said);
    // A dialog lies above all else.
    (grid.closest("dialog") ?? document.body).append(tip);
    tip.hidden = false;
    const left = Math.max(4, Math.min(event.clientX + 14, document.documentElement.clientWidth - tip.offsetWidth - 4));
    const above = event.clientY - tip.offsetHeight - 14;
    Object.assign(tip.style, { left: `${left}px`, top: `${above > 4 ? above : event.clientY + 20}px` });
  }

  return grid;
}

function overlay(frame, { layer, fills, tag }, photo) {
  const stage = new Stage(frame, {});
  if (photo) Object.assign(frame.querySelector("img"), { src: photo, alt: "" });
  stage.setRegions({ ...layer, runs: runsOf(layer) });
  stage.setFills(fills);
  stage.setTags((region) => ({ text: tag(layer.regions[region]) }));
}

const runsOf = (layer) => (layer.unpacked ??= unpacked(layer.runs));

/** Seven bits a byte, lowest first, with the top bit set where more follow. */
function unpacked(text) {
  const numbers = [];
  let [number, shift] = [0, 0];
  for (const character of atob(text)) {
    const byte = character.charCodeAt(0);
    number |= (byte & 127) << shift;
    shift += 7;
    if (byte < 128) {
      numbers.push(number);
      number = shift = 0;
    }
  }
  return numbers;
}

/** `x` and `y` run from 0 to 1. */
function regionAt(layer, x, y) {
  const { width, height, regions } = layer;
  const runs = runsOf(layer);
  const within = (part, size) => Math.max(0, Math.min(size - 1, Math.floor(part * size)));
  let [left, run] = [within(y, height) * width + within(x, width), 0];
  while ((left -= runs[run + 1]) >= 0) run += 2;
  return regions[runs[run]];
}
