import { post } from "../api.js";
import { h, spoken, words } from "../dom.js";
import { number } from "../format.js";
import { Listing } from "../listing.js";
import { say } from "../notices.js";
import { badge, empty, heading, meter, paged, table } from "../parts/blocks.js";
import { tagField } from "../parts/completion.js";
import { field, filters, form } from "../parts/forms.js";
import { go, href } from "../router.js";

const numeric = (name) => ({ name, numeric: true });
const COLUMNS = ["Tag", numeric("Videos"), "Quality", numeric("Accepted"), numeric("Rejected"), numeric("Rules")];
// What each rule makes of a tag's row, and what is then said.
const RULES = {
  block: [() => ({ blocked: true }), "Blocked"],
  unblock: [() => ({ blocked: false }), "Unblocked"],
  merge: [(into) => ({ merged_into: into }), "Merged"],
  reset: [() => ({ added: false, blocked: false, merged_into: null }), "Reset"],
};

export async function vocabularyView({ q }, signal) {
  const listing = await Listing.open("/tags", { q }, signal);
  const [frame, body] = table("Tags", COLUMNS);
  const more = paged(listing, body, (item) => row(item, signal), signal);

  async function add({ tag }) {
    await post("/tags/rules", { action: "add", tags: [tag] });
    say("Added ", words(tag), ". It can be suggested after the next rebuild.");
    if (!signal.aborted) go(href("vocabulary", { q: tag }));
  }

  const nothing = q
    ? empty("search", "No tag matches", "Try fewer letters, or add it as a new tag.")
    : empty("vocabulary", "No tags yet", "Tags are learnt from tagged videos. You can also add your own above.");
  const nodes = [
    heading("Vocabulary", "Open a tag to decide it across videos. A rule takes full effect at the next rebuild."),
    h(
      "div.spread.forms",
      filters(
        "vocabulary",
        {},
        field("Find a tag", h("input", { type: "search", name: "q", value: q, dir: "auto" })),
        h("button", "Find"),
      ),
      form(
        "form.inline",
        add,
        field("New tag", h("input", { name: "tag", required: true, dir: "auto" })),
        h("button", "Add"),
      ),
    ),
    listing.items.length ? [frame, more] : nothing,
  ];
  return { title: "Vocabulary", nodes };
}

function row(item, signal) {
  const { tag, id, videos, quality, accepted, rejected, added, blocked, merged_into } = item;

  async function rule(action, into) {
    await post("/tags/rules", { action, tags: [tag], into });
    const [change, done] = RULES[action];
    const changed = row({ ...item, ...change(into) }, signal);
    node.replaceWith(changed);
    changed.querySelector("button").focus();
    say(`${done} `, words(tag));
  }

  const button = (label, onclick) => h("button.quiet", { onclick }, label, spoken(` ${tag}`));
  const node = h(
    "tr",
    h(
      "th",
      { scope: "row" },
      h("a", { href: href("tag", { tag }) }, words(tag)),
      id && badge(words(id)),
      added && badge("Added", "good"),
      blocked && badge("Blocked", "bad"),
      merged_into && badge(["Merged into ", words(merged_into)], "warning"),
    ),
    h("td.numeric", number(videos)),
    h("td.muted", quality == null ? "Not measured" : meter(Math.max(0, quality))),
    [accepted, rejected].map((value) => h("td.numeric", number(value))),
    h(
      "td.numeric",
      (added || merged_into) && button("Reset", () => rule("reset")),
      blocked ? button("Unblock", () => rule("unblock")) : button("Block", () => rule("block")),
      button("Merge", () => askMerge(tag, (into) => rule("merge", into), signal)),
    ),
  );
  return node;
}

function askMerge(tag, merge, signal) {
  function submit({ into }) {
    dialog.close();
    return merge(into);
  }

  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const dialog = h(
    "dialog.merge",
    { "aria-label": `Merge ${tag}`, onclose: () => dialog.remove() },
    form(
      "form.stack",
      submit,
      h("h2", "Merge ", words(tag)),
      h("p.muted", "It will count as the other tag, in uploaders' tags and in decisions. Reset takes that back."),
      tagField("Into", { name: "into", required: true }, signal, { submits: false }),
      h("div.actions", h("button.primary", "Merge"), cancel),
    ),
  );
  signal.addEventListener("abort", () => dialog.close());
  document.body.append(dialog);
  dialog.showModal();
}
