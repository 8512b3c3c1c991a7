// A view is `async (params, signal) => ({title, nodes, keys})`. Its signal is aborted when the user moves on.

import { latest } from "./api.js";
import { fill, h, set } from "./dom.js";
import { query } from "./format.js";
import { useKeys } from "./keys.js";
import { clearFailure } from "./notices.js";
import { empty, heading, prose } from "./parts/blocks.js";

const nextSignal = latest();
let views;
let shownName;

export const href = (name, params) => `#/${name}${query(params)}`;

/** Unlike setting the hash, this acts at once, so that the next key cannot reach the view being left. */
export function go(address) {
  if (address !== location.hash) history.pushState(null, "", address);
  render();
}

export function startRouter(known) {
  views = known;
  addEventListener("hashchange", render);
  render();
}

export async function render() {
  const [, path, search] = location.hash.match(/^#?\/?([^?]*)(.*)$/s);
  const name = path || "queue";
  const { view, section = name } = Object.hasOwn(views, name) ? views[name] : { view: notFound };
  const [main, signal] = [document.getElementById("main"), nextSignal()];
  useKeys();
  clearFailure();
  set(main, { "aria-busy": "true" });
  for (const link of document.querySelectorAll("#nav a")) {
    set(link, { "aria-current": link.hash === href(section) && "page" });
  }

  const shown = await view(Object.fromEntries(new URLSearchParams(search)), signal).catch(failed);
  if (signal.aborted) return;

  // A change of filter draws the view again, and must leave the focus on that filter.
  const filter = name === shownName && document.activeElement.closest(".filters [name]")?.name;
  fill(set(main, { "aria-busy": null }), shown.nodes);
  document.title = `${shown.title} · vidann`;
  useKeys(shown.keys);
  shownName = name;
  scrollTo(0, 0);
  const first = (filter && main.querySelector(`.filters [name=${filter}]`)) || shown.focus || main.querySelector("h1");
  first.focus({ preventScroll: true });
}

function failed(error) {
  const title = error.status === 404 ? "Not found" : "This could not be shown";
  const again = h("button.primary", { onclick: render }, "Try again");
  return { title, nodes: [heading(title), empty("system", "The request failed", prose(error.message), again)] };
}

async function notFound() {
  const back = h("a.button.primary", { href: href("queue") }, "Go to the queue");
  return {
    title: "Not found",
    nodes: [heading("Not found"), empty("search", "No such view", "Check the address.", back)],
  };
}
