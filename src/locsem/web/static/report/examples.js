// The images that have the most of a class or a confusion, in a dialog, with that region marked.

import { asTyped, element } from "../page.js";
import { content, muted, several } from "./content.js";
import { picture } from "./picture.js";

/** `mark` has the class's `place` and, for a confusion, its `word`. `images` are positions with pixels. */
export function examplesLink(label, images, mark, systems) {
  if (!images.length) return label;
  return element("button", { class: "examples-link", title: "Show the images that have most of it", onclick: (event) => open(event.currentTarget, images, mark, systems) }, label);
}

function open(link, images, mark, systems) {
  const { pictures } = content.gallery;
  const shown = images.filter(([position]) => pictures[position]);
  const listed = images.map(([position, pixels]) => element("li", {}, asTyped(content.images.names[position]), muted(several(pixels, "pixel"))));
  const dialog = element(
    "dialog",
    { class: "examples", onclose: () => (dialog.remove(), link.focus()), onclick: (event) => event.target === dialog && dialog.close() },
    element(
      "div",
      {},
      element("header", {}, element("h2", {}, "Most of ", ...[...link.childNodes].map((node) => node.cloneNode(true))), element("button", { onclick: () => dialog.close() }, "Close")),
      element("ol", { class: "words" }, ...listed),
      shown.length < images.length && element("p", { class: "muted small" }, "The page holds overlays for the largest faults alone, to stay small."),
      element("div", { class: "pictures" }, ...shown.map(([position]) => picture(position, systems, mark))),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
