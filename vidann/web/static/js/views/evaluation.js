import { get, pause, post, url } from "../api.js";
import { h } from "../dom.js";
import { say } from "../notices.js";
import { empty, heading, note, prose } from "../parts/blocks.js";
import { render } from "../router.js";

const POLL_MS = 1500;

export async function evaluationView(_, signal) {
  const { report, made_at, running, problem } = await get("/evaluation", {}, signal);
  if (running) awaitReport(signal);
  const onclick = () => post("/evaluation").then(() => signal.aborted || render());
  const start = !running && h("button.primary", { onclick }, report ? "Evaluate again" : "Start an evaluation");
  const address = url("/evaluation/report");
  const made =
    report && ` Made ${new Date(made_at * 1000).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" })}.`;
  const open = h("a.button", { href: address, target: "_blank" }, "Open in a new tab");
  const advice = "An evaluation hides tags that your videos have, and measures how well they are suggested again.";
  const nodes = [
    heading("Evaluation", ["How well tags are suggested on this library's own videos.", made], report && [open, start]),
    running &&
      note(h("progress", { "aria-label": "Evaluating" }), " An evaluation is running. You can leave and come back."),
    problem && h("div.alert", h("p", h("strong", "The last evaluation failed. "), prose(problem))),
    report && h("iframe.report", { sandbox: true, title: "Evaluation report", src: address }),
    !report && !running && empty("evaluation", "No report yet", advice, start),
  ];
  return { title: "Evaluation", nodes };
}

async function awaitReport(signal) {
  do await pause(POLL_MS, signal);
  while ((await get("/evaluation", {}, signal)).running);
  say("The evaluation has ended.");
  render();
}
