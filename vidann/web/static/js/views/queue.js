import { h, words } from "../dom.js";
import { clock, nameOf, percent } from "../format.js";
import { Listing } from "../listing.js";
import { badge, code, empty, heading, paged } from "../parts/blocks.js";
import { thumbnail, videoLink } from "../parts/cards.js";
import { tagField } from "../parts/completion.js";
import { categoryField, choice, field, filters } from "../parts/forms.js";
import { go, href } from "../router.js";
import { follow } from "../trail.js";

const TAGS_SHOWN = 4;

export async function queueView({ order = "teaching", category, tag, reviewed = "false" }, signal) {
  const [listing, categories] = await Promise.all([
    Listing.open("/queue", { order, category, tag, reviewed }, signal),
    categoryField(category, signal),
  ]);
  follow("Queue", listing);
  const first = listing.items[0] && href("video", { id: listing.items[0].id, tag });
  const grid = h("ul.grid");
  const more = paged(listing, grid, (video) => card(video, tag), signal);
  const lead = order === "teaching" ? "The videos where a decision teaches most come first." : "The newest come first.";
  const nodes = [
    heading("Queue", lead, first && h("a.button.primary", { href: first }, "Start reviewing")),
    filters(
      "queue",
      {},
      field(
        "Order",
        choice("order", order, [
          ["teaching", "Teaches most"],
          ["newest", "Newest"],
        ]),
      ),
      field(
        "Show",
        choice("reviewed", reviewed, [
          ["false", "To review"],
          ["true", "Reviewed"],
        ]),
      ),
      categories,
      tagField("Suggested tag", { name: "tag", value: tag, placeholder: "Any" }, signal),
      h("button", "Filter"),
    ),
    first ? [grid, more] : nothing(category || tag, reviewed === "true"),
  ];
  return { title: "Queue", nodes, keys: { n: () => first && go(first) } };
}

function card(video, tag) {
  const pictured = video.duration > 0;
  const picture = thumbnail(video.id, { label: pictured && clock(video.duration), pictured });
  const chip = ({ tag, score }) => h("li.chip", words(tag), " ", h("small", percent(score)));
  const others = video.tags.length - TAGS_SHOWN;
  return h(
    "li.card",
    videoLink(picture, nameOf(video), { id: video.id, tag }),
    h(
      "ul.chips",
      video.private && h("li", badge("Private", "warning")),
      video.tags.slice(0, TAGS_SHOWN).map(chip),
      others > 0 && h("li.others", `+${others}`),
    ),
  );
}

function nothing(filtered, reviewed) {
  const link = (view, label) => h("a.button.primary", { href: href(view) }, label);
  if (filtered)
    return empty("search", "No video matches", "Try another tag or category.", link("queue", "Clear the filters"));
  if (reviewed) {
    return empty(
      "queue",
      "Nothing is reviewed yet",
      "A video moves here once you decide a tag.",
      link("queue", "Go to the queue"),
    );
  }
  const advice = ["Videos come here once they have suggestions. Upload one, or run ", code("vidann run FOLDER"), "."];
  return empty("queue", "Nothing to review", advice, link("upload", "Upload a video"));
}
