// The best and the worst images, and the table of all.

import { asTyped, element } from "../page.js";
import { figureColumns } from "./columns.js";
import { content, digitsFor, exists, fixed, message, share } from "./content.js";
import { picture } from "./picture.js";
import { Table, choices } from "./table.js";

export function images(systems) {
  return [...content.gallery.notes.map((note) => element("p", { class: "notice" }, message(note))), gallery(systems), table(systems)].filter(Boolean);
}

function gallery(systems) {
  const { groups, pictures } = content.gallery;
  const step = systems.length > 1 ? 2 : 3;
  const list = element("div", { class: "pictures" });
  const more = element("button", { onclick: extend });
  let chosen;

  function extend() {
    const { length } = list.children;
    list.append(...chosen.slice(length, length + step).map((position) => picture(position, systems)));
    const left = chosen.length - list.children.length;
    more.textContent = `Show ${Math.min(step, left)} more`;
    more.hidden = !left;
  }

  function choose(group) {
    chosen = groups[group].images;
    list.replaceChildren();
    extend();
  }

  const fade = (event) => list.style.setProperty("--overlay", event.target.value / 100);
  const slider = element("label", { class: "system small muted" }, "Overlay", element("input", { type: "range", min: 0, max: 100, value: 60, oninput: fade }));
  if (!groups.length) return null;
  choose(0);
  return element(
    "div",
    { class: "gallery" },
    element("div", { class: "tools" }, choices("Images to show", groups.map(({ title }) => title), choose), Object.values(pictures).some(({ photo }) => photo) && slider),
    list,
    more,
  );
}

function table(systems) {
  const { names, by } = content.images;
  const figure = (key) => (position, index) => by[index][key][position];
  const digits = digitsFor(systems[0].scores.range_share?.parts.score);
  const frequency = figureColumns(systems, "Frequency", figure("frequency"));
  const columns = [
    { title: "Image", kind: "name", value: (position) => names[position], cell: (position) => asTyped(names[position]) },
    ...frequency,
    ...(exists(systems, "miou") ? figureColumns(systems, "mIoU", figure("miou"), { kind: systems.length > 1 ? "minor" : "" }) : []),
    ...(systems.length > 1 ? [] : figureColumns(systems, "Range", figure("range"), { kind: "minor", cell: (value) => fixed(value, digits) })),
    ...figureColumns(systems, "Coverage", figure("coverage"), { cell: (value) => share(value), differs: false, kind: "minor" }),
  ].map((column) => Object.assign(column, { rising: true }));
  return new Table({
    columns,
    rows: [...names.keys()],
    noun: ["image", "images"],
    first: 6,
    sortBy: frequency.at(-1),
    texts: (position) => [names[position]],
    placeholder: "Search images",
    tools: [element("h3", {}, "All images")],
    kind: "all-images",
  }).element;
}
