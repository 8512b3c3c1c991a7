import { latest, pause, post, request, url, wasAborted } from "../api.js";
import { fill, h, words } from "../dom.js";
import { percent, splitTags } from "../format.js";
import { icon } from "../icons.js";
import { say } from "../notices.js";
import { heading, prose } from "../parts/blocks.js";
import { dropZone, field, form } from "../parts/forms.js";
import { go, href } from "../router.js";

const TYPING_PAUSE_MS = 250;
const INVITATION = "Type a title, and tags that fit it appear here.";

export async function uploadView(_, signal) {
  const nextSignal = latest(signal);
  const offered = h("div.offered", { role: "status", "aria-label": "Suggested tags" }, h("p.muted", INVITATION));
  const [title, description, tags] = ["input", "textarea", "input"].map((kind) =>
    h(kind, { dir: "auto", oninput: suggest }),
  );
  const chosen = h("span", "Drop a video here, or choose one");
  const progress = h("progress", { "aria-label": "Uploaded so far", hidden: true });
  const button = h("button.primary", "Upload");
  const described = () => ({ title: title.value, description: description.value, tags: splitTags(tags.value) });
  let file, madeId;

  function onFile(given) {
    file = given;
    // An upload replaces the video that has its id, and file names repeat. A second try keeps the id.
    madeId = `uploads/${Date.now().toString(36)}/${file.name}`;
    fill(chosen, h("strong", words(file.name)), ` · ${(file.size / 1e6).toFixed(1)} MB`);
  }

  function take(tag) {
    tags.value = [...splitTags(tags.value), tag].join(", ");
    tags.focus();
    suggest();
  }

  function chip({ tag, score }) {
    return h("button.chip", { type: "button", onclick: () => take(tag) }, words(tag), " ", h("small", percent(score)));
  }

  async function suggest() {
    const typing = nextSignal();
    await pause(TYPING_PAUSE_MS, typing);
    if (!(title.value + description.value + tags.value).trim()) return fill(offered, h("p.muted", INVITATION));
    try {
      const found = await post("/suggest", described(), typing);
      const advice = found.tags.length ? "Suggested tags. Choose one to add it." : "No tag fits these words yet.";
      fill(offered, h("p.muted", advice), h("div.chips", found.tags.map(chip)));
    } catch (error) {
      if (!wasAborted(error)) fill(offered, h("p.muted", prose(error.message)));
    }
  }

  // It goes on if the user leaves this view.
  async function upload(values) {
    const id = values.id || madeId;
    const onProgress = (share) => (progress.value = share);
    [button.disabled, progress.hidden] = [true, false];
    try {
      await request("PUT", url("/video/file", { id, private: values.private, ...described() }), { file, onProgress });
    } finally {
      [button.disabled, progress.hidden] = [false, true];
    }
    say("Uploaded ", words(file.name));
    if (!signal.aborted) go(href("video", { id }));
  }

  const zone = dropZone([icon("upload"), chosen], null, onFile, signal);
  zone.querySelector("input").required = true;
  const fields = form(
    "form.panel.stack.upload",
    upload,
    zone,
    field("Title", title),
    field("Description", description),
    field("Tags", tags, "Parted by commas."),
    offered,
    field("Id", h("input", { name: "id" }), "Leave it empty for a new one. A video that has this id is replaced."),
    h("label.check", h("input", { type: "checkbox", name: "private", value: "true" }), "Private: never learn from it"),
    h("div.actions", button, progress),
  );
  const lead = "Add one video. Suggestions from its pictures follow once it is in.";
  return { title: "Upload", nodes: [heading("Upload", lead), fields] };
}
