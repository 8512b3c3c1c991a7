import { get } from "../api.js";
import { h, set } from "../dom.js";
import { go, href } from "../router.js";

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small.muted", hint));
}

/** `options` are pairs of a value and its label. */
export function choice(name, chosen, options) {
  return h(
    "select",
    { name },
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

export async function categoryField(chosen, signal) {
  const { items } = await get("/categories", {}, signal);
  const names = [...new Set([...items.map((item) => item.category), chosen])].filter(Boolean);
  const options = [["", "Any"], ...names.map((name) => [name, name])];
  return names.length > 0 && field("Category", choice("category", chosen, options));
}

export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    return submit(Object.fromEntries(new FormData(event.target)));
  };
  return h(selector, { onsubmit }, children);
}

/** A form whose values are the view's address, so that it can be bookmarked. */
export function filters(view, fixed, ...fields) {
  const node = form("form.filters", (values) => go(href(view, { ...fixed, ...values })), fields);
  return set(node, { onchange: ({ target }) => target.matches("select") && node.requestSubmit() });
}

/** Takes a file that is chosen, or dropped anywhere on the page: a near miss would otherwise replace the page. */
export function dropZone(label, accept, onFile, signal) {
  const take = () => input.files[0] && onFile(input.files[0]);
  const input = h("input", { type: "file", accept, onchange: take });
  const zone = h("label.drop", label, input);

  function onDrag(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type !== "drop") return;
    input.files = event.dataTransfer.files;
    take();
  }

  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag, { signal });
  return zone;
}
