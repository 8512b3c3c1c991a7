import { h, words } from "../dom.js";
import { span } from "../format.js";
import { href } from "../router.js";
import { chips, momentLink } from "./cards.js";

export function spanButtons(seconds, player) {
  const button = ([start, end]) => h("button.chip.span", { onclick: () => player.seek(start) }, span(start, end));
  return h("div.chips", seconds.map(button));
}

/** Why a tag is suggested. `player` is null for a video without pictures. */
export function reasons({ tag, evidence }, player, signal) {
  const { seconds = [], videos = [], words: said = [] } = evidence ?? {};
  const similar = videos.map((video) => h("li", momentLink(video, { signal })));
  const parts = [
    ["Where it shows", player && seconds.length > 0 && spanButtons(seconds, player)],
    ["This video's words", said.length > 0 && chips(said)],
    ["Similar tagged videos", similar.length > 0 && h("ul.similar", similar)],
  ].filter(([, shown]) => shown);
  const without = evidence
    ? "No one shot, video or word stands out. The score rests on the library as a whole."
    : "A reviewer decided this tag. Reasons are kept only for open suggestions.";
  return [
    h(
      "div.spread",
      h("h2", "Why ", h("mark", words(tag))),
      h("a", { href: href("tag", { tag }) }, "Review across videos"),
    ),
    parts.length
      ? h(
          "dl.facts",
          parts.map(([name, shown]) => [h("dt", name), h("dd", shown)]),
        )
      : h("p.muted", without),
  ];
}
