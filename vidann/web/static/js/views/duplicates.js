import { h } from "../dom.js";
import { clock, percent } from "../format.js";
import { icon } from "../icons.js";
import { Listing } from "../listing.js";
import { code, empty, heading, paged } from "../parts/blocks.js";
import { momentLink } from "../parts/cards.js";
import { href } from "../router.js";
import { follow } from "../trail.js";

export async function duplicatesView({ id }, signal) {
  const listing = await Listing.open("/duplicates", { id }, signal);
  follow("Duplicates", listing);
  const list = h("ul.pairs");
  const more = paged(listing, list, (duplicate) => pair(duplicate, signal), signal);
  const all = id && h("a.button", { href: href("duplicates") }, "Show all duplicates");
  const lead = `Copies, re-encodes and excerpts${id ? " of one video" : ""}, with the times that overlap.`;
  const advice = ["New videos are compared as they come in. To compare them now, run ", code("vidann duplicates"), "."];
  const found = listing.items.length ? [list, more] : empty("duplicates", "No duplicates found", advice);
  return { title: "Duplicates", nodes: [heading("Duplicates", lead, all), found] };
}

function pair({ id, start, end, other, other_start, other_end, score }, signal) {
  return h(
    "li.panel.pair",
    momentLink({ id, start, end }, { signal }),
    h(
      "p.overlap",
      icon("duplicates"),
      h("strong", `${clock(end - start)} shared`),
      h("span.muted", `${percent(score)} alike`),
    ),
    momentLink({ id: other, start: other_start, end: other_end }, { signal }),
  );
}
