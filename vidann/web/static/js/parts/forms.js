import { get } from "../api.js";
import { h, set } from "../dom.js";
import { go, href } from "../router.js";

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small.muted", hint));
}

/** `options` are pairs of a value and its label. */
export function choice(name, chosen, options) {
  return h("select", { name }, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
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

/** Takes a file that is chosen or dropped. The input covers the whole zone, so the browser handles both. */
export function dropZone(label, accept, onFile) {
  const zone = h("label.drop", label);
  const over = (is) => () => zone.classList.toggle("over", is);
  const onchange = ({ target }) => target.files[0] && onFile(target.files[0]);
  zone.append(h("input", { type: "file", accept, onchange, ondragenter: over(true), ondragleave: over(false), ondrop: over(false) }));
  return zone;
}
