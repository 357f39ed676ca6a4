// Lays out the report for the one or two systems on show.

import { asTyped, byId, element } from "../page.js";
import { classes, confusions } from "./classes.js";
import { content, message, several, showing, systemName, whole } from "./content.js";
import { leader, methods, methodsLead, picker } from "./experiment.js";
import { guesses } from "./guesses.js";
import { images } from "./images.js";
import { patterns } from "./marks.js";
import { precision } from "./precision.js";
import { scores, verdicts } from "./scores.js";
import { tree } from "./tree.js";

const WITHOUT_MAPS = ["Scores", "Guesses", "Options"];
const SECTIONS = [
  ["Scores", "", "", scores],
  ["Precision", "Precision and recall", "AP is the area under a curve. Click a class to see its own.", precision],
  ["Verdicts", "Where the pixels went", "Each labelled pixel of the truth, by how the predicted word relates to it in WordNet.", verdicts],
  ["Classes", "Classes", "Each class of the truth, and the words that its pixels got. Click a class for its images, or a heading to sort.", classes],
  ["Tree", "Credit by branch of WordNet", "A branch's weight is the most that it can add to the frequency score, and its credit is the share of that earned.", tree],
  ["Confusions", "Commonest confusions", "The words that missed their class on the most pixels, up to 200 of them. Click one for its images.", confusions],
  ["Guesses", "Guesses about labels", "A wrong guess here makes the scores wrong. Check those with the most pixels first.", guesses],
  ["Images", "Best and worst images", "Ranked by frequency. Point at a picture to name the region there.", images],
  ["Options", "How this was scored", "", method],
].filter(([name]) => (name === "Precision" ? content.precision : content.hasMaps || WITHOUT_MAPS.includes(name)));

function method() {
  const { settings, versions, draws, seed, leftOut } = content.method;
  const facts = [
    ["Intervals", `bootstrap over images, ${whole(draws)} draws, seed ${seed}`],
    ["Versions", `locsem ${versions.locsem}, WordNet ${versions.wordnet}`],
    ...(leftOut.length ? [["Left out", `images with no labelled truth: ${leftOut}`]] : []),
  ];
  const options = settings.map(({ name, value, isDefault }) =>
    element("li", {}, element(isDefault ? "code" : "mark", { class: "as-typed" }, `${name}: ${value}`, isDefault ? "" : " (changed)")),
  );
  return [
    element(
      "dl",
      { class: "card method" },
      element("dt", {}, "Options"),
      element("dd", {}, element("ul", { class: "words" }, ...options)),
      ...facts.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, asTyped(text))]),
    ),
  ];
}

const section = (name, title, lead, parts) =>
  element(
    "section",
    { id: name.toLowerCase() },
    element("h2", { class: title ? "" : "for-screen-readers" }, title || name),
    lead && element("p", { class: "lead muted" }, lead),
    ...parts,
  );

function show(positions) {
  const systems = showing(positions);
  byId("body").replaceChildren(...SECTIONS.map(([name, title, lead, draw]) => section(name, title, lead, draw(systems))));
  markSection();
}

function showExperiment() {
  const { bar, pick } = picker((positions) => {
    const read = [...byId("body").children].findLast((part) => part.getBoundingClientRect().top < innerHeight / 3);
    show(positions);
    // The sections have changed in height, and the reader stays at the same one.
    if (read) byId(read.id).scrollIntoView();
  });
  const jump = (index) => {
    pick(index);
    byId("scores").scrollIntoView();
  };
  byId("body").before(section("Methods", "Methods", methodsLead(), methods(jump)), bar);
  pick(leader());
}

function markSection() {
  const sections = [...document.querySelectorAll("section")];
  const current = sections.findLast((section) => section.getBoundingClientRect().top < innerHeight / 3) ?? sections[0];
  const bar = byId("sections");
  const link = [...bar.children].find(({ hash }) => hash === `#${current.id}`);
  if (link.getAttribute("aria-current") === "true") return;
  for (const other of bar.children) other.setAttribute("aria-current", other === link);
  // A narrow screen shows only some of the links.
  const [outer, inner] = [bar, link].map((part) => part.getBoundingClientRect());
  bar.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
}

const inTruth = (content.precision?.classes ?? content.classes.filter(({ share }) => share)).length;
document.body.append(patterns());
const names = [...(content.experiment ? ["Methods"] : []), ...SECTIONS.map(([name]) => name)];
byId("sections").append(...names.map((name) => element("a", { href: `#${name.toLowerCase()}` }, name)));
byId("opening").append(
  element(
    "p",
    { class: "facts" },
    ...(content.differences ? showing([0, 1]).map(systemName) : []),
    element("span", { class: "muted" }, `${several(content.method.images, "image")} · ${several(inTruth, "class", "classes")} in the truth · ${+(content.method.level * 100).toFixed(4)}% intervals in brackets`),
  ),
  content.notes?.length ? element("p", { class: "notes muted small" }, message(content.notes.join("\n"))) : "",
  ...(content.warnings ?? []).map((warning) => element("p", { class: "notice" }, element("b", {}, "Warning: "), message(warning))),
);
if (content.experiment) showExperiment();
else show(content.differences ? [0, 1] : [0]);
addEventListener("scroll", markSection, { passive: true });
byId(location.hash.slice(1))?.scrollIntoView();
