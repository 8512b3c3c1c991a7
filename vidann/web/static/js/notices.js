import { wasAborted } from "./api.js";
import { fill, h, spoken } from "./dom.js";

const SHOWN_MS = 4000;
let timer;

/** Shows a passing message, which a screen reader reads out. */
export function say(...message) {
  const region = fill(document.getElementById("said"), h("p.toast", message));
  clearTimeout(timer);
  timer = setTimeout(() => fill(region), SHOWN_MS);
}

/** Tells a screen reader what the eye sees anyway. */
export const announce = (message) => fill(document.getElementById("said"), spoken(message));

/** Shows a failure until it is dismissed, or the view changes. */
export function fail(error) {
  if (wasAborted(error)) return;
  const dismiss = h("button", { onclick: clearFailure }, "Dismiss");
  fill(document.getElementById("failure"), h("div.alert", h("p", error.message), dismiss));
}

export const clearFailure = () => fill(document.getElementById("failure"));
