// Every node is built here, and strings only ever become text nodes, so users' text cannot turn into markup.

/** h("a.button.primary", {href, onclick, "--share": 0.5}, ...children). The attributes may be left out. */
export function h(selector, ...children) {
  const [name, ...classes] = selector.split(".");
  const node = document.createElement(name);
  if (classes.length) node.classList.add(...classes);
  if (children[0]?.constructor === Object) set(node, children.shift());
  return fill(node, children);
}

/** `true` gives a bare attribute, and `false` or `null` removes it. */
export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (value === false || value == null) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return node;
}

/** Replaces the children. Lists are flattened, and `false`, `null` and "" are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child === 0 || child));
  return node;
}

/** Users' words, isolated so that right-to-left text does not reorder what is around it. */
export const words = (text) => h("bdi", text);

export const spoken = (...text) => h("span.spoken", text);

let ids = 0;
export const newId = () => `node-${++ids}`;
