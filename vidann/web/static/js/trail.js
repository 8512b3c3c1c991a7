// The list that the user came from, which "next video" and "previous video" follow. At first it is the queue.

import { Listing } from "./listing.js";
import { say } from "./notices.js";
import { go, href } from "./router.js";

let trail = { label: "Queue", address: "#/queue", listing: new Listing("/queue", {}) };

/** `listing` is a Listing, or anything with `items` that is `finished`. */
export function follow(label, listing) {
  trail = { label, address: location.hash || href("queue"), listing };
}

export const cameFrom = () => trail;

/** A detour to a video that the list lacks, such as a similar one, keeps the place in it. */
export function visit(id) {
  if (trail.listing.items.some((item) => item.id === id)) trail.place = id;
}

/** Opens the video after (+1) or before (-1) this one. */
export async function step(id, direction, signal) {
  const { listing } = trail;
  const neighbour = () => {
    visit(id);
    const ids = [...new Set(listing.items.map((item) => item.id))];
    const wanted = direction < 0 && trail.place !== id ? trail.place : ids[ids.indexOf(trail.place) + direction];
    return listing.items.find((item) => item.id === wanted);
  };
  if (direction > 0 && !neighbour() && !listing.finished) await listing.more();
  if (signal.aborted) return;
  const found = neighbour();
  if (found) go(href("video", { id: found.id, at: found.start, tag: listing.values?.tag }));
  else say(`This is the ${direction > 0 ? "last" : "first"} video of the list.`);
}
