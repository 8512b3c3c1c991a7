import { get, url } from "../api.js";
import { fill, h, words } from "../dom.js";
import { nameOf, span } from "../format.js";
import { icon } from "../icons.js";
import { href } from "../router.js";

export const thumbnailUrl = (id, at) => url("/video/thumbnail", { id, at });

/** The middle of a stretch is safely inside its shot, which its start may not be. */
export const middle = ({ start, end }) => (start + end) / 2;

/** An icon shows wherever there is no picture. */
export function thumbnail(id, { at, label, pictured = true }) {
  const onerror = ({ target }) => target.replaceWith(icon("text"));
  const picture = pictured ? h("img", { loading: "lazy", alt: "", onerror, src: thumbnailUrl(id, at) }) : icon("text");
  return h("span.thumbnail", picture, label && h("span.time", label));
}

export function videoLink(picture, name, params) {
  return h("a.video-link", { href: href("video", params) }, picture, h("span.name", { dir: "auto" }, name));
}

/** A link to a stretch of a video: {id, start, end, title}. A match by words has no times, and some have no title. */
export function momentLink(moment, { tag, signal } = {}) {
  const { id, start, end } = moment;
  const timed = end > start;
  const picture = thumbnail(id, { at: middle(moment), label: timed && span(start, end), pictured: timed });
  const link = videoLink(picture, nameOf(moment), { id, at: timed ? start : null, tag });

  function complete(video) {
    fill(link.lastChild, nameOf(video));
    if (!timed && video.duration > 0) picture.replaceWith(thumbnail(id, {}));
  }

  // The link works without it, so a failure is not worth an alert.
  if (!timed || !("title" in moment)) get("/video", { id }, signal).then(complete, () => {});
  return link;
}

export const momentCard = (moment, signal) => h("li.card", momentLink(moment, { signal }));

export const chips = (tags) =>
  h(
    "ul.chips",
    tags.map((tag) => h("li.chip", words(tag))),
  );
