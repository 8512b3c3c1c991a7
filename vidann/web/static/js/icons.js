import { set } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
// Strokes on a 24 by 24 grid.
const PATHS = {
  accept: "M5 12.5l4.5 4.5L19 7.5",
  concepts: "M12 3l9 5-9 5-9-5zM3 12.5l9 5 9-5M3 17l9 5 9-5",
  duplicates: "M9 9h11v11H9zM5 15H4V4h11v1",
  evaluation: "M4 4v16h16M8.5 16v-4M13 16V7M17.5 16v-6",
  next: "M9 5l7 7-7 7",
  previous: "M15 5l-7 7 7 7",
  queue: "M4 13l2.5-8h11l2.5 8v6H4zM4 13h5l1 2.5h4l1-2.5h5",
  reject: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
  system: "M3 12h4l3-7 4 14 3-7h4",
  text: "M6 3h8l4 4v14H6zM9.5 12h5M9.5 16h5",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  upload: "M12 15V4M7.5 8.5L12 4l4.5 4.5M4 15v5h16v-5",
  vocabulary: "M4 4h8l8.5 8.5-8 8L4 12zM8.5 8.5h.01",
};

export function icon(name) {
  const svg = set(document.createElementNS(SVG, "svg"), { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" });
  svg.append(set(document.createElementNS(SVG, "path"), { d: PATHS[name] }));
  return svg;
}
