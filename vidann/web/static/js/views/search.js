import { get, request, url } from "../api.js";
import { h, words } from "../dom.js";
import { count } from "../format.js";
import { icon } from "../icons.js";
import { announce } from "../notices.js";
import { empty, heading, note, prose } from "../parts/blocks.js";
import { momentCard, momentLink } from "../parts/cards.js";
import { tagField } from "../parts/completion.js";
import { categoryField, dropZone, field, filters } from "../parts/forms.js";
import { go, href } from "../router.js";
import { follow } from "../trail.js";

const TOP = 48;
// A file cannot go in the address, so the address names the one that is kept here.
let dropped = null;

export async function searchView({ q, video, start, end, file, tag, category }, signal) {
  const narrowed = { tag, category, top: TOP };
  // Typed words replace the example that the form still carries.
  const example = q ? {} : video ? { video, start, end } : file && file === dropped?.name ? { file } : {};

  async function search() {
    if (example.file) return request("POST", url("/search/file", narrowed), { file: dropped, signal });
    return q || video ? get("/search", { q, ...example, ...narrowed }, signal) : null;
  }

  function onFile(chosen) {
    dropped = chosen;
    go(href("search", { file: chosen.name, tag, category }));
  }

  // A search that fails must leave the form there to correct.
  const [found, categories] = await Promise.all([
    search().catch((error) => ({ error })),
    categoryField(category, signal),
  ]);
  signal.throwIfAborted();
  const box = h("input", { type: "search", name: "q", value: q, dir: "auto", placeholder: "A cat at a window" });
  const nodes = [
    heading("Search", "Find moments by words, by a picture, or by a clip."),
    filters(
      "search",
      example,
      h("div.wide", field("Words", box)),
      categories,
      tagField("Tag", { name: "tag", value: tag, placeholder: "Any" }, signal),
      h("button.primary", "Search"),
    ),
    dropZone([icon("upload"), "Drop or choose an image or a clip"], "image/*,video/*", onFile, signal),
    example.file && h("p.example", "Moments like ", h("strong", words(file))),
    example.video &&
      h("div.example", "Moments like", momentLink({ id: video, start: +start || 0, end: +end || 0 }, { signal })),
    results(found, signal),
  ];
  return { title: q ? `${q} · Search` : "Search", nodes, focus: !found && box, keys: { "/": () => box.select() } };
}

function results(found, signal) {
  if (!found)
    return empty("search", "Search the library", "Describe what should be on screen, or drop an example of it.");
  if (found.error) return h("div.alert", { role: "alert" }, h("p", prose(found.error.message)));
  follow("Search", { items: found.moments, finished: true });
  announce(`${count(found.moments.length, "moment")} found`);
  const cards = found.moments.map((moment) => momentCard(moment, signal));
  const nothing = empty("search", "Nothing found", "Try other words, or clear the tag and the category.");
  return [found.note && note(prose(found.note)), found.moments.length ? h("ul.grid", cards) : nothing];
}
