// Small pieces that most views are made of.

import { h } from "../dom.js";
import { percent } from "../format.js";
import { icon } from "../icons.js";

export function heading(title, lead, ...actions) {
  const text = h("div", h("h1", { tabindex: -1 }, title), lead && h("p.muted", lead));
  return h("div.heading", text, actions.length > 0 && h("div.actions", actions));
}

export function empty(picture, title, advice, ...actions) {
  return h("div.empty", icon(picture), h("h2", title), h("p.muted", advice), h("div.actions", actions));
}

export const code = (text) => h("code", text);

/** A message of the server's, which may start in lower case and puts commands in backticks. */
export function prose(message) {
  const sentence = (message ?? "").replace(/^(it|its|the|there|no)\b/, (word) => word[0].toUpperCase() + word.slice(1));
  return sentence.split("`").map((part, n) => (n % 2 ? code(part) : part));
}

/** `meanings` has a few words for each key. */
export function hints(meanings) {
  return h(
    "p.hints",
    Object.entries(meanings).map(([key, meaning]) => h("span", h("kbd", key), meaning)),
  );
}

export const note = (...text) => h("p.note", text);

export const badge = (text, tone) => h("span.badge", { "data-tone": tone }, text);

export const meter = (share) => h("span.meter", h("span.bar", { "--share": share }), percent(share));

export function iconButton(name, label, onclick) {
  return h(`button.square.${name}`, { type: "button", "aria-label": label, title: label, onclick }, icon(name));
}

/** A column is a name, or {name, numeric: true}. Returns the table, and its body to put rows in. */
export function table(label, columns) {
  const body = h("tbody");
  const heads = columns.map((column) =>
    h(column.numeric ? "th.numeric" : "th", { scope: "col" }, column.name ?? column),
  );
  // A narrow screen has no row of heads, and names each cell instead.
  const names = Object.fromEntries(heads.map((head, n) => [`--column-${n + 1}`, JSON.stringify(head.textContent)]));
  // The keyboard must be able to scroll it.
  const frame = { role: "region", "aria-label": label, tabindex: 0, ...names };
  return [h("div.table", frame, h("table", h("thead", h("tr", heads)), body)), body];
}

/** Draws a listing's items into `container`, and returns the button that adds the next page. */
export function paged(listing, container, draw, signal) {
  const button = h("button.more", { onclick: more }, "Show more");
  let drawn = 0;

  function catchUp() {
    const nodes = listing.items.slice(drawn).map(draw);
    container.append(...nodes);
    drawn = listing.items.length;
    button.hidden = listing.finished;
    return nodes;
  }

  async function more() {
    await listing.more(signal);
    catchUp()[0]?.querySelector("a, button, input")?.focus();
  }

  catchUp();
  return button;
}
