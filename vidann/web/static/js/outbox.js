// Decisions on their way to the server. They go in order, one request at a time, and outlive a reload of the tab.
// Sending one twice does no harm, so a request with no answer is simply repeated.

import { request, url } from "./api.js";
import { fill, h, set, words } from "./dom.js";
import { count } from "./format.js";

const STORED = "vidann.outbox";
const BATCH = 100;
const TIMEOUT_MS = 30_000;
const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 16_000;
// These say that the decision itself is at fault, so that repeating it unasked would block those behind it.
const REFUSALS = [400, 404, 409, 413, 422];
const REFUSALS_NAMED = 3;

const box = { waiting: [], refused: [], ...JSON.parse(sessionStorage.getItem(STORED)) };
let sending = false;
let outage = null;
let timer;
let retryMs = FIRST_RETRY_MS;
let shown = "";

/** Dispatches "refused" and "retried", with the decision as its detail. */
export const outbox = new EventTarget();

/** Each decision is {id, tag, verdict}. */
export function decide(decisions) {
  // Retrying an older refusal must not overturn a newer decision.
  box.refused = box.refused.filter((old) => !decisions.some(({ id, tag }) => old.id === id && old.tag === tag));
  box.waiting.push(...decisions);
  changed();
  flush();
}

/** What a view must lay over an answer that it is about to ask for. */
export const unsent = () => [...box.waiting];

export function startOutbox() {
  addEventListener("online", flush);
  addEventListener("beforeunload", (event) => {
    if (box.waiting.length || box.refused.length) event.preventDefault();
  });
  if (box.waiting.length || box.refused.length) decide([]);
}

async function flush() {
  if (sending) return;
  sending = true;
  clearTimeout(timer);
  let size = BATCH;
  while (box.waiting.length) {
    const decisions = box.waiting.slice(0, size);
    try {
      await request("POST", url("/decisions"), { json: { decisions }, timeoutMs: TIMEOUT_MS });
    } catch (error) {
      if (!REFUSALS.includes(error.status)) {
        outage = error.message;
        timer = setTimeout(flush, retryMs);
        retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
        break;
      }
      if (decisions.length > 1) {
        size = 1; // To find which of them it was.
        continue;
      }
      refuse(decisions[0], error.message);
    }
    [outage, retryMs] = [null, FIRST_RETRY_MS];
    box.waiting.splice(0, decisions.length);
    changed();
  }
  sending = false;
  changed();
}

function refuse(decision, reason) {
  if (box.waiting.slice(1).some(({ id, tag }) => decision.id === id && decision.tag === tag)) return;
  box.refused.push({ ...decision, reason });
  outbox.dispatchEvent(new CustomEvent("refused", { detail: decision }));
}

function retry() {
  for (const detail of box.refused) outbox.dispatchEvent(new CustomEvent("retried", { detail }));
  decide(box.refused.map(({ id, tag, verdict }) => ({ id, tag, verdict })));
}

function discard() {
  box.refused = [];
  changed();
}

function changed() {
  sessionStorage.setItem(STORED, JSON.stringify(box));
  const state = outage || box.refused.length ? "failed" : box.waiting.length ? "saving" : "saved";
  const label = { failed: "Not saved", saving: "Saving…", saved: "All saved" }[state];
  fill(set(document.getElementById("saved"), { "data-state": state }), label);

  // An alert that is drawn again is read out again, and loses the focus.
  const showing = JSON.stringify([outage, outage && box.waiting.length, box.refused]);
  if (showing !== shown) fill(document.getElementById("unsaved"), outage && outageAlert(), refusalAlert());
  shown = showing;
}

function outageAlert() {
  const heading = h("strong", `${count(box.waiting.length, "decision")} not saved yet. `);
  const advice = " Keep this tab open: it goes on trying.";
  return h("div.alert", h("p", heading, outage, advice), h("button", { onclick: flush }, "Retry now"));
}

function refusalAlert() {
  if (!box.refused.length) return null;
  const named = box.refused.slice(0, REFUSALS_NAMED).map(({ tag, reason }) => h("p", words(tag), ": ", reason));
  return h(
    "div.alert",
    h("div", h("strong", `The server refused ${count(box.refused.length, "decision")}.`), named),
    h("button", { onclick: retry }, "Retry"),
    h("button", { onclick: discard }, "Discard"),
  );
}
