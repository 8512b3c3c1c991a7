import { get } from "../api.js";
import { h, words } from "../dom.js";
import { number } from "../format.js";
import { Listing } from "../listing.js";
import { badge, code, empty, heading, paged, prose, table } from "../parts/blocks.js";
import { momentCard } from "../parts/cards.js";
import { href } from "../router.js";
import { follow } from "../trail.js";

const COLUMNS = ["Concept", "Query", "Run", { name: "Videos", numeric: true }, { name: "Shots", numeric: true }];

export async function conceptsView(_, signal) {
  const { items } = await get("/concepts", {}, signal);
  const [frame, body] = table("Concepts", COLUMNS);
  body.append(...items.map(row));
  const advice = ["List names and queries in a file, and run ", code("vidann concepts train FILE"), "."];
  const lead = "Each detector learns from the videos that match its query, and finds the shots that show the concept.";
  const found = items.length ? frame : empty("concepts", "No concepts yet", advice);
  return { title: "Concepts", nodes: [heading("Concepts", lead), found] };
}

function row({ name, query, category, run, videos, shots, problem }) {
  return h(
    "tr",
    h("th", { scope: "row" }, h("a", { href: href("concept", { name }) }, words(name))),
    h(
      "td.prose",
      query && code(words(query)),
      " ",
      category && badge(words(category)),
      problem && h("p.problem", prose(problem)),
    ),
    h("td.muted", run),
    [videos, shots].map((value) => h("td.numeric", value == null ? "–" : number(value))),
  );
}

export async function conceptView({ name }, signal) {
  const listing = await Listing.open("/concept/hits", { name }, signal);
  follow(words(name), listing);
  const grid = h("ul.grid");
  const more = paged(listing, grid, (hit) => momentCard(hit, signal), signal);
  const advice = ["No shot scores high enough. To see the nearest, run ", code("vidann concepts rank"), "."];
  const all = h("a.button", { href: href("concepts") }, "All concepts");
  const found = listing.items.length ? [grid, more] : empty("concepts", "No hits", advice);
  return { title: name, nodes: [heading(words(name), "The shots that show this concept, best first.", all), found] };
}
