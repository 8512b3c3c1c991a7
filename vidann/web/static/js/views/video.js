import { get, latest, pause, post } from "../api.js";
import { fill, h, words } from "../dom.js";
import { clock, count, nameOf } from "../format.js";
import { icon } from "../icons.js";
import { unsent } from "../outbox.js";
import { badge, iconButton, note, prose } from "../parts/blocks.js";
import { chips } from "../parts/cards.js";
import { Player } from "../parts/player.js";
import { reasons, spanButtons } from "../parts/reasons.js";
import { TagList } from "../parts/tag-list.js";
import { href, render } from "../router.js";
import { cameFrom, step, visit } from "../trail.js";

const POLL_MS = 2000;
// The heading may cut a longer one short.
const LONG_TITLE = 40;

export async function videoView({ id, at, tag = "" }, signal) {
  const decisions = unsent().filter((decision) => decision.id === id);
  const [video, { shots }] = await Promise.all([get("/video", { id }, signal), get("/video/shots", { id }, signal)]);
  const player = video.duration > 0 ? new Player(video, shots, signal) : null;
  const why = h("section.panel.reasons", { "aria-label": "Reasons", hidden: true });
  const nextSignal = latest(signal);

  function onSelect(entry) {
    player?.light(entry.evidence?.seconds ?? []);
    fill(why, reasons(entry, player, nextSignal())).hidden = false;
  }

  const tags = new TagList(video, decisions, onSelect, signal);
  tags.select(tags.find(tag) ?? tags.entries.find((entry) => !entry.verdict) ?? tags.entries[0], { focus: false });
  if (at) player?.seek(Number(at) || 0);
  if (video.state === "waiting") awaitSuggestions(video, tags, signal);

  visit(id);
  const [previous, next] = [-1, 1].map((direction) => () => step(id, direction, signal));
  const keys = {
    j: () => tags.move(1),
    k: () => tags.move(-1),
    a: () => tags.decide("accept"),
    r: () => tags.decide("reject"),
    u: () => tags.undo(),
    t: () => tags.input.focus(),
    n: next,
    p: previous,
    w: () => player?.toggle(),
    e: () => player?.nextSpan(),
    "]": () => player?.stepShot(1),
    "[": () => player?.stepShot(-1),
    m: () => player?.findSimilar(),
  };
  const body = h("div.review", player?.node, h("div.side", tags.node, details(video, player)), why);
  return { title: nameOf(video), nodes: [top(video, previous, next), trouble(video), body], keys };
}

function top(video, previous, next) {
  const { label, address } = cameFrom();
  const facts = [
    video.category && badge(words(video.category)),
    video.private && badge("Private", "warning"),
    video.duration > 0 && h("span", `${clock(video.duration)} · ${count(video.shot_count, "shot")}`),
    !video.path && badge("Text only"),
  ];
  return h(
    "div.heading.video-heading",
    h(
      "div",
      h("h1", { tabindex: -1 }, words(nameOf(video))),
      h("p.byline", h("a.back", { href: address }, icon("previous"), label), facts),
    ),
    h("div.actions", iconButton("previous", "Previous video", previous), iconButton("next", "Next video", next)),
  );
}

function trouble({ id, state, reason }) {
  if (state === "waiting")
    return note("This video is waiting for its suggestions. They will appear here. ", prose(reason));
  if (state !== "failed") return reason && note(prose(reason));
  const onclick = () => post("/retry", { ids: [id] }).then(render);
  return h("div.alert", h("p", h("strong", "Set aside. "), prose(reason)), h("button", { onclick }, "Retry"));
}

async function awaitSuggestions({ id, duration }, tags, signal) {
  for (;;) {
    await pause(POLL_MS, signal);
    const now = await get("/video", { id }, signal);
    const typing = document.activeElement === tags.input;
    if (!typing && (now.state !== "waiting" || now.duration !== duration)) return render();
  }
}

function details(video, player) {
  const concepts = [...Map.groupBy(player ? video.concepts : [], (hit) => hit.concept)].map(([name, hits]) => {
    const link = h("a", { href: href("concept", { name }) }, words(name));
    return h(
      "div.sighting",
      link,
      spanButtons(
        hits.map(({ start, end }) => [start, end]),
        player,
      ),
    );
  });
  const facts = [
    ["Title", video.title.length > LONG_TITLE && words(video.title)],
    ["Description", video.description && h("p.description", { dir: "auto" }, video.description)],
    ["Uploader's tags", video.uploader_tags.length > 0 && chips(video.uploader_tags)],
    ["Concepts", concepts.length > 0 && concepts],
    ["Id", h("code", words(video.id))],
  ];
  return h(
    "section.panel.details",
    { "aria-label": "Details" },
    h(
      "div.spread",
      h("h2", "Details"),
      player && h("a", { href: href("duplicates", { id: video.id }) }, "Its duplicates"),
    ),
    h(
      "dl.facts",
      facts.map(([name, shown]) => shown && [h("dt", name), h("dd", shown)]),
    ),
  );
}
