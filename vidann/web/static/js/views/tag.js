// One tag across many videos, for deciding in bulk.

import { fill, h, set, words } from "../dom.js";
import { count, nameOf } from "../format.js";
import { icon } from "../icons.js";
import { Listing } from "../listing.js";
import { unsent } from "../outbox.js";
import { empty, heading, hints, meter, paged } from "../parts/blocks.js";
import { momentLink } from "../parts/cards.js";
import { choice, field, filters } from "../parts/forms.js";
import { drawVerdict, verdictButtons } from "../parts/verdict-buttons.js";
import { href } from "../router.js";
import { follow } from "../trail.js";
import { Verdicts, verdictOf } from "../verdicts.js";

export async function tagView({ tag, order = "best" }, signal) {
  const decisions = unsent().filter((decision) => decision.tag === tag);
  const listing = await Listing.open("/tag/videos", { tag, order }, signal);
  follow(words(tag), listing);
  const orders = choice("order", order, [
    ["best", "Surest first"],
    ["doubtful", "Most doubtful first"],
  ]);
  const lead = "The videos for which this tag is suggested and not yet decided.";
  const top = heading(words(tag), lead, filters("tag", { tag }, field("Order", orders)));
  if (!listing.items.length) {
    const other = h("a.button.primary", { href: href("vocabulary") }, "Choose another tag");
    return {
      title: tag,
      nodes: [top, empty("accept", "Nothing to decide", "No video has this tag as an open suggestion.", other)],
    };
  }
  const sheet = new Sheet(tag, decisions, signal);
  const more = paged(listing, sheet.grid, (video) => sheet.card(video), signal);
  const keys = {
    j: () => sheet.move(1),
    k: () => sheet.move(-1),
    x: () => sheet.focused()?.box.click(),
    a: () => sheet.decide("accept"),
    r: () => sheet.decide("reject"),
    u: () => sheet.verdicts.undo()?.box.focus(),
  };
  return { title: tag, nodes: [top, sheet.toolbar, sheet.grid, more], keys };
}

class Sheet {
  entries = [];

  constructor(tag, unsent, signal) {
    this.tag = tag;
    this.unsent = unsent;
    this.signal = signal;
    this.verdicts = new Verdicts(() => this.entries, drawVerdict, signal);
    this.grid = h("ul.grid", { onchange: () => this.#drawSelection() });
    this.all = h("input", {
      type: "checkbox",
      onchange: () => this.#select((entry) => this.all.checked && !entry.verdict),
    });
    this.tally = h("span.muted", { role: "status" });
    this.buttons = Object.entries({ accept: "Accept", reject: "Reject" }).map(([verdict, label]) =>
      h(`button.${verdict}`, { onclick: () => this.decide(verdict) }, icon(verdict), label),
    );
    const undo = h("button.quiet", { onclick: () => this.verdicts.undo() }, icon("undo"), "Undo");
    const selecting = h("label.check", this.all, "Select all undecided");
    const keys = hints({ j: "next", x: "select", a: "accept", r: "reject" });
    this.toolbar = h("div.toolbar", selecting, this.tally, keys, h("div.actions", this.buttons, undo));
    this.#drawSelection();
  }

  card(video) {
    const decision = this.unsent.findLast(({ id }) => id === video.id);
    const entry = { id: video.id, tag: this.tag, verdict: decision ? verdictOf(decision) : null };
    entry.box = h("input", { type: "checkbox", "aria-label": `Select ${nameOf(video)}` });
    entry.node = h(
      "li.card.choosable",
      h("label.corner", entry.box),
      momentLink(video, { tag: this.tag, signal: this.signal }),
      h("div.spread", meter(video.score), verdictButtons(entry, `for ${nameOf(video)}`, this.verdicts)),
    );
    this.entries.push(entry);
    drawVerdict(entry);
    return entry.node;
  }

  focused() {
    return this.entries.find(({ node }) => node.contains(document.activeElement));
  }

  move(direction) {
    this.entries[Math.max(0, this.entries.indexOf(this.focused()) + direction)]?.box.focus();
  }

  /** The selected cards, or else the one with the focus. */
  decide(verdict) {
    const [selected, focused] = [this.#selected(), this.focused()];
    if (selected.length) {
      this.verdicts.give(selected, verdict);
      this.#select(() => false);
    } else if (focused) {
      this.verdicts.give([focused], verdict);
      this.move(1);
    }
  }

  #selected() {
    return this.entries.filter(({ box }) => box.checked);
  }

  #select(wanted) {
    for (const entry of this.entries) entry.box.checked = wanted(entry);
    this.#drawSelection();
  }

  #drawSelection() {
    const selected = this.#selected().length;
    this.all.checked = selected > 0 && this.entries.every(({ box, verdict }) => box.checked || verdict);
    this.all.indeterminate = selected > 0 && !this.all.checked;
    fill(this.tally, selected > 0 && `${count(selected, "video")} selected`);
    // A button that is really disabled would drop the focus.
    for (const button of this.buttons) set(button, { "aria-disabled": String(!selected) });
  }
}
