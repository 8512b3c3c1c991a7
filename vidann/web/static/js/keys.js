// Single-key shortcuts, and the help that lists them.

import { h } from "./dom.js";

const SWITCHED_OFF = "vidann.shortcutsOff";
const TYPING = "input:not([type=checkbox], [type=range], [type=file]), textarea, select";
// Holding a key down may move through a list, but must never decide it.
const REPEATABLE = "jk[]";
const HELP = {
  Deciding: {
    j: "Next tag, or card",
    k: "Previous tag, or card",
    a: "Accept",
    r: "Reject",
    u: "Undo",
    t: "Add a tag",
    x: "Select a card",
  },
  Watching: {
    w: "Play or pause",
    e: "Go to the tag's next span",
    "]": "Next shot",
    "[": "Previous shot",
    m: "More like this shot",
  },
  Moving: { n: "Next video", p: "Previous video", q: "The queue", "/": "Search", "?": "This help" },
};

let ofView = {};

export function useKeys(keys = {}) {
  ofView = keys;
}

export function startKeys(everywhere) {
  addEventListener("keydown", (event) => {
    // Some layouts need AltGr for a bracket, and Windows reports that as Ctrl and Alt.
    const chord = (event.ctrlKey || event.altKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (chord || event.target.matches(TYPING) || document.querySelector("dialog[open]")) return;
    // On a keyboard of another script, a letter goes by its place.
    const key = (/^[^ -~]$/.test(event.key) ? event.code.replace("Key", "") : event.key).toLowerCase();
    const action = ofView[key] ?? everywhere[key];
    if (!action || localStorage.getItem(SWITCHED_OFF) || (event.repeat && !REPEATABLE.includes(key))) return;
    event.preventDefault();
    action();
  });
}

export function showHelp() {
  const onchange = ({ target }) => localStorage.setItem(SWITCHED_OFF, target.checked ? "" : "yes");
  const groups = Object.entries(HELP).map(([name, keys]) => {
    const rows = Object.entries(keys).map(([key, meaning]) => [h("dt", h("kbd", key)), h("dd", meaning)]);
    return h("div", h("h3", name), h("dl.keys", rows));
  });
  const enabled = h("input", { type: "checkbox", checked: !localStorage.getItem(SWITCHED_OFF), onchange });
  const dialog = h(
    "dialog.help",
    { "aria-label": "Keyboard shortcuts", onclose: () => dialog.remove() },
    h("div.spread", h("h2", "Keyboard shortcuts"), h("button", { onclick: () => dialog.close() }, "Close")),
    h("div.key-groups", groups),
    h("label.check", enabled, "Use single-key shortcuts"),
  );
  document.body.append(dialog);
  dialog.showModal();
}
