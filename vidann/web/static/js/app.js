import { request, url } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { showHelp, startKeys } from "./keys.js";
import { offerLogOut } from "./login.js";
import { fail } from "./notices.js";
import { startOutbox } from "./outbox.js";
import { go, href, startRouter } from "./router.js";
import { conceptView, conceptsView } from "./views/concepts.js";
import { duplicatesView } from "./views/duplicates.js";
import { evaluationView } from "./views/evaluation.js";
import { queueView } from "./views/queue.js";
import { searchView } from "./views/search.js";
import { systemView } from "./views/system.js";
import { tagView } from "./views/tag.js";
import { uploadView } from "./views/upload.js";
import { videoView } from "./views/video.js";
import { vocabularyView } from "./views/vocabulary.js";

// Those with a label are in the navigation, and the others belong to a section of it.
const VIEWS = {
  queue: { view: queueView, label: "Queue" },
  video: { view: videoView, section: "queue" },
  search: { view: searchView, label: "Search" },
  vocabulary: { view: vocabularyView, label: "Vocabulary" },
  tag: { view: tagView, section: "vocabulary" },
  concepts: { view: conceptsView, label: "Concepts" },
  concept: { view: conceptView, section: "concepts" },
  duplicates: { view: duplicatesView, label: "Duplicates" },
  upload: { view: uploadView, label: "Upload" },
  evaluation: { view: evaluationView, label: "Evaluation" },
  system: { view: systemView, label: "System" },
};

async function logOut() {
  await request("DELETE", url("/session"));
  location.reload();
}

// No handler has to catch a failed request in order for it to be seen.
addEventListener("unhandledrejection", (event) => {
  if (event.reason.status !== undefined || event.reason.name === "AbortError") event.preventDefault();
  fail(event.reason);
});

const links = Object.entries(VIEWS).map(
  ([name, { label }]) => label && h("a", { href: href(name) }, icon(name), label),
);
fill(document.getElementById("nav"), links);
document.getElementById("skip").onclick = () => document.querySelector("h1")?.focus();
document.getElementById("help").onclick = showHelp;
document.getElementById("log-out").onclick = logOut;
offerLogOut();
startKeys({ "?": showHelp, "/": () => go(href("search")), q: () => go(href("queue")) });
startOutbox();
startRouter(VIEWS);
