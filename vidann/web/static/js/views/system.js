import { get, post, url } from "../api.js";
import { h, spoken, words } from "../dom.js";
import { count, number } from "../format.js";
import { say } from "../notices.js";
import { badge, code, empty, heading, note, prose, table } from "../parts/blocks.js";
import { href, render } from "../router.js";

const COUNTS = {
  videos: "Videos",
  annotated: "Annotated",
  waiting: "Waiting",
  failed: "Set aside",
  text_only: "Text only",
};
const EXPORTS = { jsonl: "JSON Lines", csv: "CSV" };

export async function systemView(_, signal) {
  const status = await get("/status", {}, signal);

  async function retry(ids) {
    const { queued } = await post("/retry", { ids });
    say(`${count(queued, "video")} queued again`);
    if (!signal.aborted) render();
  }

  const download = ([format, name]) =>
    h("a.chip", { href: url("/export", { format }), download: `suggestions.${format}` }, name);
  const facts = {
    "Live snapshot": status.snapshot ? code(status.snapshot) : ["None yet. Run ", code("vidann rebuild"), "."],
    Encoder: status.encoder ? code(status.encoder) : "None yet",
    Export: h("div.chips", Object.entries(EXPORTS).map(download)),
  };
  const retryAll = status.failed > 1 && h("button", { onclick: () => retry([]) }, "Retry all");
  const nodes = [
    heading("System", "What the library holds, and what needs a hand.", h("button", { onclick: render }, "Refresh")),
    status.held && note("A rollback has stopped automatic publishing. Resume it with ", code("vidann publish"), "."),
    status.refusal && note("The newest snapshot was not published: ", status.refusal),
    status.backfill_paused && note("The backfill is paused."),
    status.backing_up && note("A backup is open, so nothing is being deleted."),
    h(
      "dl.figures",
      Object.entries(COUNTS).map(([name, label]) => h("div.panel", h("dt", label), h("dd", number(status[name])))),
    ),
    h(
      "div.panel",
      h(
        "dl.facts",
        Object.entries(facts).map(([name, shown]) => [h("dt", name), h("dd", shown)]),
      ),
    ),
    status.problems.length
      ? [h("div.spread", h("h2", "Files with a problem"), retryAll), problems(status.problems, retry)]
      : empty("accept", "No file is set aside", "A file that cannot be read is listed here, with the reason."),
  ];
  return { title: "System", nodes };
}

function problems(listed, retry) {
  const [frame, body] = table("Files with a problem", ["Video", "Reason", { name: "Next step", numeric: true }]);
  for (const { id, set_aside, reason } of listed) {
    const again = h("button", { onclick: () => retry([id]) }, "Retry", spoken(` ${id}`));
    const video = h("th", { scope: "row" }, h("a", { href: href("video", { id }) }, words(id)));
    body.append(
      h("tr", video, h("td.prose", prose(reason)), h("td.numeric", set_aside ? again : badge("Tried again soon"))),
    );
  }
  return frame;
}
