// A video's suggested and decided tags. A decided tag keeps its place, so that the list never shifts under the hand.

import { fill, h, set, words } from "../dom.js";
import { icon } from "../icons.js";
import { Verdicts, verdictOf } from "../verdicts.js";
import { hints, meter } from "./blocks.js";
import { tagField } from "./completion.js";
import { form } from "./forms.js";
import { drawVerdict, verdictButtons } from "./verdict-buttons.js";

export class TagList {
  entries = [];
  selected = null;

  /** `unsent` are decisions that `video` may not show yet. */
  constructor(video, unsent, onSelect, signal) {
    this.id = video.id;
    this.onSelect = onSelect;
    this.verdicts = new Verdicts(
      () => this.entries,
      (entry) => this.#draw(entry),
      signal,
    );
    const onkeydown = (event) => {
      const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!direction) return;
      event.preventDefault();
      this.move(direction);
    };
    this.list = h("ul.tags", { onkeydown });
    this.left = h("span.muted");
    this.none = h("p.muted", "Nothing is suggested for this video. Add the tags that fit it.");

    for (const suggestion of video.tags) this.#add(suggestion);
    const stored = (tags, verdict) => tags.map((tag) => ({ tag, verdict }));
    for (const decision of [...stored(video.accepted, "accept"), ...stored(video.rejected, "reject"), ...unsent]) {
      this.#draw(Object.assign(this.#entry(decision.tag), { verdict: verdictOf(decision) }));
    }

    const adding = tagField("Add a tag", { name: "tag", required: true }, signal);
    this.input = adding.querySelector("input");
    set(this.input, { onkeydown: (event) => event.key === "Escape" && !event.defaultPrevented && this.#leaveInput() });
    const undo = h("button.quiet", { onclick: () => this.undo() }, icon("undo"), "Undo");
    this.node = h(
      "section.panel.tag-panel",
      { "aria-label": "Tags" },
      h("div.spread", h("h2", "Tags ", this.left), undo),
      this.none,
      this.list,
      form("form.inline", ({ tag }) => this.#accept(tag.trim()), adding, h("button", "Add")),
      hints({ a: "accept", r: "reject", j: "down", t: "add", n: "next video" }),
    );
  }

  find(tag) {
    return this.entries.find((entry) => entry.tag.toLowerCase() === tag.toLowerCase());
  }

  select(entry, { focus = true } = {}) {
    if (!entry) return;
    const before = this.selected;
    this.selected = entry;
    for (const { node, pick } of this.entries) {
      node.classList.toggle("selected", node === entry.node);
      set(pick, { "aria-current": node === entry.node && "true" });
    }
    if (focus) entry.pick.focus();
    if (entry !== before) this.onSelect(entry);
  }

  move(direction) {
    this.select(this.entries[this.entries.indexOf(this.selected) + direction] ?? this.selected);
  }

  /** Decides the selected tag, and goes on to the next that is open. */
  decide(verdict) {
    if (!this.selected) return;
    this.verdicts.give([this.selected], verdict);
    const later = this.entries.slice(this.entries.indexOf(this.selected));
    this.select([...later, ...this.entries].find((entry) => !entry.verdict));
  }

  undo() {
    this.select(this.verdicts.undo(this.selected));
  }

  #accept(tag) {
    if (!tag) return;
    const entry = this.#entry(tag);
    this.verdicts.give([entry], "accept");
    this.input.value = "";
    this.select(this.selected ?? entry);
  }

  #leaveInput() {
    (this.selected?.pick ?? document.querySelector("h1")).focus();
  }

  #entry(tag) {
    return this.find(tag) ?? this.#add({ tag });
  }

  #add({ tag, score, evidence }) {
    const entry = { id: this.id, tag, evidence, verdict: null };
    const onclick = () => this.select(entry);
    entry.pick = h("button.pick", { onclick }, h("span.tag", words(tag)), score != null && meter(score));
    entry.node = h("li", entry.pick, verdictButtons(entry, tag, this.verdicts));
    // The keys must act on the row that the focus is in.
    set(entry.node, { onfocusin: () => this.select(entry, { focus: false }) });
    this.entries.push(entry);
    this.list.append(entry.node);
    this.#draw(entry);
    return entry;
  }

  #draw(entry) {
    drawVerdict(entry);
    const open = this.entries.filter(({ verdict }) => !verdict).length;
    fill(this.left, open ? `${open} to decide` : "all decided");
    this.none.hidden = true;
  }
}
