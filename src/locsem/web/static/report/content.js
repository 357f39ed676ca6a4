// The report's content, and how its figures are written.

import { byId, element } from "../page.js";

export const content = JSON.parse(byId("content").textContent);

export const isKnown = (value) => value !== null && value !== undefined;
export const whole = (number) => number.toLocaleString("en");
export const several = (number, one, many = `${one}s`) => `${whole(number)} ${number === 1 ? one : many}`;
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
export const minus = (b, a) => (isKnown(a) && isKnown(b) ? b - a : null);

export const fixed = (value, digits = 3) => (isKnown(value) ? value.toFixed(digits).replace("-", "−") : "–");

/** Range is tiny in a large data set, and would be all zeros at three decimals. */
export const digitsFor = (value) => (value > 0 && value < 0.1 ? Math.min(7, 2 - Math.floor(Math.log10(value))) : 3);

export function signed(value, digits = 3) {
  if (!isKnown(value)) return "–";
  return `${value > 0 ? "+" : value < 0 ? "−" : ""}${Math.abs(value).toFixed(digits)}`;
}

/** Only none is 0%, and only all is 100%. */
export function share(value, digits = 1) {
  if (!isKnown(value)) return "–";
  const step = 10 ** -digits;
  if (value === 0 || value === 1) return `${value * 100}%`;
  if (value * 100 < step) return `<${step.toFixed(digits)}%`;
  return value * 100 > 100 - step ? `>${(100 - step).toFixed(digits)}%` : `${(value * 100).toFixed(digits)}%`;
}

export const muted = (...children) => element("span", { class: "muted" }, ...children);

/** The library's messages name arguments in backticks. */
export const message = (text) =>
  element("span", { class: "as-typed" }, ...text.split(/`(\w+(?:=[^`]+)?)`/).map((part, place) => (place % 2 ? element("code", {}, part) : part)));

/** Whether any of the systems has a figure for this measure. */
export const exists = (systems, key) => systems.some(({ scores }) => scores[key] && !scores[key].reason);

/** A system on show: its position in the content, and its letter if another is beside it. */
export const showing = (positions) =>
  positions.map((index, side) => ({ index, ...content.systems[index], letter: positions.length > 1 ? "AB"[side] : "" }));

export const badge = ({ letter, name }) => letter && element("span", { class: `badge ${letter}`, title: name }, letter);

export const systemName = (system) =>
  element("span", { class: "system" }, badge(system), element("span", { class: "as-typed" }, system.name));
