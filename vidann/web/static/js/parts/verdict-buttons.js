import { h, set } from "../dom.js";
import { iconButton } from "./blocks.js";

/** Pressing the button of the present verdict takes it back. */
export function verdictButtons(entry, name, verdicts) {
  const button = (verdict, label) => {
    const onclick = () => verdicts.give([entry], entry.verdict === verdict && !entry.refused ? null : verdict);
    return iconButton(verdict, `${label} ${name}`, onclick);
  };
  return h("div.verdicts", h("span.unsaved", "Not saved"), button("accept", "Accept"), button("reject", "Reject"));
}

/** `entry.node` holds its buttons. */
export function drawVerdict({ node, verdict, refused }) {
  set(node, { "data-verdict": refused ? "refused" : verdict });
  for (const name of ["accept", "reject"]) {
    set(node.querySelector(`button.${name}`), { "aria-pressed": String(verdict === name && !refused) });
  }
}
