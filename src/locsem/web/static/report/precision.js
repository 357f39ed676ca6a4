// AP's curves of precision against recall, and the table of classes that chooses them.

import { asTyped, element } from "../page.js";
import { figureColumns } from "./columns.js";
import { content, fixed, systemName, whole } from "./content.js";
import { shape } from "./marks.js";
import { Table } from "./table.js";

const TITLES = ["IoU 0.5", "IoU 0.75", "IoU 0.5 to 0.95"];
const TICKS = [0, 50, 100];

export function precision(systems) {
  const { all, classes } = content.precision;
  const heading = element("h3", { "aria-live": "polite" });
  const charts = element("div", { class: "curves" });
  const back = element("button", { class: "link", onclick: () => draw(all) }, "Show all classes");

  function draw(row) {
    heading.replaceChildren(asTyped(row.name));
    back.hidden = row === all;
    charts.replaceChildren(...TITLES.map((title, place) => chart(title, systems.map(({ index, letter }) => [letter, row.by[index].curves[place]]))));
  }

  function choose(row) {
    draw(row);
    charts.scrollIntoView({ block: "nearest" });
  }

  const figure = (key) => (row, index) => row.by[index][key];
  const lesser = [["AP50", "ap50"], ["AP75", "ap75"], ["AR", "ar"]].filter(() => systems.length === 1);
  const size = { title: "Objects", hint: "Its true objects, without crowds", kind: "number", value: (row) => row.objects, cell: (row) => whole(row.objects) };
  const columns = [
    { title: "Class", kind: "name", rising: true, value: (row) => row.name, cell: (row) => element("button", { class: "link", onclick: () => choose(row) }, asTyped(row.name)) },
    size,
    ...figureColumns(systems, "AP", figure("ap")),
    ...lesser.flatMap(([title, key]) => figureColumns(systems, title, figure(key), { cell: (value) => fixed(value), kind: "minor" })),
  ];
  const table = new Table({ columns, rows: classes, noun: ["class", "classes"], texts: (row) => [row.name], placeholder: "Search classes", first: 8, sortBy: size });
  draw(all);
  const tools = element("div", { class: "tools" }, heading, ...(systems.length > 1 ? systems.map(systemName) : []), back);
  return [element("div", { class: "card precision" }, tools, charts), table.element];
}

/** A curve has the precision, in percent, at each percent of recall. */
function chart(title, curves) {
  const grid = TICKS.map((at) => `M0 ${at}h100M${at} 0v100`).join("");
  const labels = TICKS.flatMap((at) => [shape("text", { x: at, y: 108 }, at / 100), shape("text", { x: -7, y: 102 - at }, at / 100)]);
  const names = [shape("text", { x: 50, y: 116 }, "recall"), shape("text", { transform: "translate(-15 50) rotate(-90)" }, "precision")];
  const lines = curves.map(([letter, curve]) => shape("polyline", { class: letter, points: curve.map((value, recall) => `${recall},${100 - value}`).join(" ") }));
  const description = { viewBox: "-21 -4 126 123", role: "img", "aria-label": `Precision against recall at ${title}` };
  return element("figure", {}, element("figcaption", { class: "small muted" }, title), shape("svg", description, shape("path", { d: grid }), ...labels, ...names, ...lines));
}
