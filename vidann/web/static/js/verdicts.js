// The verdicts of one view, and their history for undoing. An entry is {id, tag, verdict}, where null is undecided.

import { words } from "./dom.js";
import { count } from "./format.js";
import { say } from "./notices.js";
import { decide, outbox } from "./outbox.js";

const DONE = { accept: "Accepted", reject: "Rejected", undo: "Undid" };

export const verdictOf = (decision) => (decision.verdict === "undo" ? null : decision.verdict);

export class Verdicts {
  #history = [];
  #draw;

  /** `draw(entry)` shows an entry's verdict. `entries()` lists all that the view has. */
  constructor(entries, draw, signal) {
    this.#draw = draw;
    const mark = ({ type, detail }) => {
      const entry = entries().find(({ id, tag }) => id === detail.id && tag === detail.tag);
      if (entry) draw(Object.assign(entry, { refused: type === "refused" }));
    };
    outbox.addEventListener("refused", mark, { signal });
    outbox.addEventListener("retried", mark, { signal });
  }

  give(entries, verdict) {
    const changing = entries.filter((entry) => entry.verdict !== verdict || entry.refused);
    if (!changing.length) return;
    this.#history.push(changing.map((entry) => [entry, entry.verdict]));
    this.#apply(
      changing.map((entry) => [entry, verdict]),
      DONE[verdict ?? "undo"],
    );
  }

  /** Takes back the last step, or with none left the verdict of `otherwise`. Returns the first entry changed. */
  undo(otherwise) {
    const step = this.#history.pop() ?? (otherwise?.verdict ? [[otherwise, null]] : null);
    if (step) this.#apply(step, DONE.undo);
    else say("There is nothing to undo here.");
    return step?.[0][0];
  }

  #apply(step, done) {
    for (const [entry, verdict] of step) this.#draw(Object.assign(entry, { verdict, refused: false }));
    decide(step.map(([{ id, tag }, verdict]) => ({ id, tag, verdict: verdict ?? "undo" })));
    say(`${done} `, words(step[0][0].tag), step.length > 1 && ` for ${count(step.length, "video")}`);
  }
}
