// A text box that completes tags from the vocabulary, as an ARIA combobox.

import { get, latest, pause } from "../api.js";
import { fill, h, newId, set, words } from "../dom.js";
import { count } from "../format.js";

const OFFERED = 8;
const TYPING_PAUSE_MS = 100;

/** Choosing an option submits the box's form, unless `submits` is false. */
export function tagField(label, attributes, signal, { submits = true } = {}) {
  const [id, listId, nextSignal] = [newId(), newId(), latest(signal)];
  const list = h("ul.options", { id: listId, role: "listbox", "aria-label": "Tags in the vocabulary" });
  const combobox = { role: "combobox", "aria-autocomplete": "list", "aria-controls": listId, autocomplete: "off" };
  const input = h("input", { id, dir: "auto", ...combobox, ...attributes, oninput, onkeydown, onblur: close });
  let offered = [];
  let active = -1;

  function draw() {
    const options = offered.map(({ tag, videos }, n) => {
      const onmousedown = (event) => {
        event.preventDefault();
        choose(tag);
      };
      const state = { id: `${listId}-${n}`, role: "option", "aria-selected": String(n === active), onmousedown };
      return h("li", state, words(tag), h("small", count(videos, "video")));
    });
    fill(list, options).hidden = !options.length;
    set(input, { "aria-expanded": String(options.length > 0), "aria-activedescendant": options[active]?.id });
    options[active]?.scrollIntoView({ block: "nearest" });
  }

  function close() {
    nextSignal();
    [offered, active] = [[], -1];
    draw();
  }

  function choose(tag) {
    input.value = tag;
    close();
    if (submits) input.form.requestSubmit();
  }

  async function oninput() {
    const q = input.value.trim();
    if (!q) return close();
    const typing = nextSignal();
    active = -1;
    draw();
    await pause(TYPING_PAUSE_MS, typing);
    const { items } = await get("/tags", { q, limit: OFFERED }, typing);
    [offered, active] = [items.filter((item) => !item.blocked && !item.merged_into), -1];
    draw();
  }

  function onkeydown(event) {
    if (event.isComposing) return;
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move && offered.length) {
      event.preventDefault();
      active = (Math.max(active, move > 0 ? -1 : 0) + move + offered.length) % offered.length;
      draw();
    } else if (event.key === "Enter" && active >= 0) {
      event.preventDefault();
      choose(offered[active].tag);
    } else if (event.key === "Escape" && offered.length) {
      event.preventDefault();
      close();
    } else if (event.key === "Enter") {
      close();
    }
  }

  draw();
  return h("div.field.completing", h("label", { for: id }, label), input, list);
}
