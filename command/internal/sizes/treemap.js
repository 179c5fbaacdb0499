"use strict";
// Draws `views` as squarified treemaps. Names reach the page only as textContent.

const LEVELS = 3, HEADING = 19, MARGIN = 2, SMALLEST_AREA = 120, LEAST_SHOWN = 200, LEAST_LABEL = 64, LETTER = 6.8;
// By the rank of a group. Neighbours in rank are far apart in hue.
const HUES = [212, 28, 140, 285, 52, 350, 182, 250, 88, 318, 10, 164];
const [map, statusLine, search, pathBar, viewBar, legend] =
  ["map", "status", "search", "path", "views", "legend"].map(id => document.getElementById(id));
let root, shown;

// grow links a view's cells into a tree, and returns its root.
function grow(view) {
  const nodes = view.cells.map(c => ({
    name: c.n, label: c.l ?? c.n, note: c.t, colour: c.c, own: c.b, bytes: c.b, area: Math.abs(c.b), children: [],
  }));
  nodes.forEach((node, i) => node.colour ??= nodes[view.cells[i].p].colour);
  for (let i = nodes.length - 1; i > 0; i--) {
    const node = nodes[i], parent = nodes[view.cells[i].p];
    node.parent = parent;
    parent.bytes += node.bytes;
    parent.area += node.area;
    if (node.area > 0) parent.children.push(node);
  }
  for (const node of nodes) node.children.sort((a, b) => b.area - a.area);
  return Object.assign(nodes[0], { nodes, signed: view.title === "Change" });
}

// squarify gives each node, largest first, its share of the box, in rows that
// keep the rectangles near square. What the nodes leave of the total stays empty.
// Past the first `least`, those too small to see are gathered into one.
function squarify(nodes, total, { x, y, w, h }, least = 0) {
  const scale = w * h / total, boxes = [];
  for (let start = 0; start < nodes.length && (start < least || nodes[start].area * scale >= SMALLEST_AREA);) {
    const side = Math.min(w, h), largest = nodes[start].area * scale;
    let end = start, sum = 0;
    for (let worst = Infinity; end < nodes.length; end++) {
      const area = nodes[end].area * scale, depth = (sum + area) / side;
      const ratio = Math.max(largest / depth ** 2, depth ** 2 / area);
      if (ratio > worst) break;
      worst = ratio;
      sum += area;
    }
    const depth = sum / side;
    for (let along = 0; start < end; start++) {
      const node = nodes[start], length = node.area * scale / depth;
      boxes.push(w >= h ? { node, x, y: y + along, w: depth, h: length } : { node, x: x + along, y, w: length, h: depth });
      along += length;
    }
    if (w >= h) { x += depth; w -= depth; } else { y += depth; h -= depth; }
  }
  if (boxes.length < nodes.length) {
    const node = gather(nodes.slice(boxes.length));
    boxes.push({ node, x, y, w, h: node.area * scale / w });
  }
  return boxes;
}

// gather makes one node of siblings that are too small to see.
function gather(children) {
  if (children.length === 1) return children[0];
  const sum = key => children.reduce((total, child) => total + child[key], 0);
  const name = `${children.length.toLocaleString("en")} smaller items`;
  return {
    name, label: name, colour: children[0].parent.colour, own: 0, bytes: sum("bytes"), area: sum("area"),
    found: children.some(child => child.found), parent: children[0].parent, children, closed: true,
  };
}

function amount(node) {
  return (root.signed && node.bytes > 0 ? "+" : "") + node.bytes.toLocaleString("en");
}

function describe(node) {
  const share = root.signed ? "" : ` (${(100 * node.area / root.area).toFixed(1)}%)`;
  const own = node.children.length > 0 && node.own ? `, ${node.own.toLocaleString("en")} of them its own` : "";
  return `${amount(node)} bytes${share}${own}${node.note ? `, ${node.note}` : ""} · ${node.name}`;
}

/**
 * Returns a size in few characters.
 * @param {{bytes: number}} node
 * @returns {string}
 */
function brief(node) {
  const size = Math.abs(node.bytes);
  if (size < 1000) return `${amount(node)} B`;
  const [scale, unit] = size < 999500 ? [1e3, "kB"] : [1e6, "MB"];
  return `${root.signed && node.bytes > 0 ? "+" : ""}${(node.bytes / scale).toPrecision(3)} ${unit}`;
}

/**
 * Returns the colour of a node's group, lighter for each level inside a cell.
 * @param {{bytes: number, colour?: number}} node
 * @param {number} level
 * @returns {string}
 */
function shade({ bytes, colour = -1 }, level) {
  const light = `${70 + 9 * level}%`;
  if (root.signed) return `hsl(${bytes > 0 ? 6 : 140} 62% ${light})`;
  if (colour < 0) return `hsl(215 10% ${light})`;
  return `hsl(${HUES[(colour - 1) % HUES.length]} ${colour > HUES.length ? 35 : 68}% ${light})`;
}

function drawCell({ node, x, y, w, h }, level) {
  const cell = document.createElement("div");
  cell.className = search.value && !node.found ? "cell dim" : "cell";
  Object.assign(cell.style, {
    left: `${x}px`, top: `${y}px`, width: `${w}px`, height: `${h}px`, background: shade(node, level),
  });
  cell.title = describe(node);
  cell.onmouseenter = cell.onfocus = () => statusLine.textContent = cell.title;
  cell.onclick = () => zoom(node.children.length > 0 ? node : node.parent);
  cell.onkeydown = event => event.key === "Enter" && cell.click();
  if (level === 0) cell.tabIndex = 0;
  map.append(cell);
  // A few letters say nothing, so a narrow cell has none.
  if (w < Math.min(LEAST_LABEL, LETTER * Math.max(node.label.length + 1, 7)) || h < HEADING) return;

  const open = node.children.length > 0 && !node.closed && level + 1 < LEVELS && h > 3 * HEADING &&
    w > (level === 0 ? LEAST_LABEL : LETTER * (node.label.length + 3));
  const size = brief(node), room = Math.floor(w / LETTER) - 1;
  const heading = node.label.length + size.length + 3 <= room ? `${node.label} · ${size}` : node.label;
  // Where Type::method does not fit, the method says more.
  const label = node.label.length > room && node.label !== node.name ? node.label.replace(/^.*(?:::|\.)(?=[A-Za-z_~]\w{3})/, "") : node.label;
  const wraps = !open && label.length > room && h > 3 * HEADING;
  const lines = open ? [heading] : [label, size].slice(0, h / HEADING);
  cell.classList.toggle("wraps", wraps);
  for (const line of lines) cell.appendChild(document.createElement("span")).textContent = line;
  if (!open) return;
  cell.classList.add("open");
  const inside = { x: x + MARGIN, y: y + HEADING, w: w - 2 * MARGIN, h: h - HEADING - MARGIN };
  squarify(node.children, node.area, inside).forEach(box => drawCell(box, level + 1));
}

function button(text, onclick) {
  return Object.assign(document.createElement("button"), { textContent: text, title: text, onclick });
}

function zoom(node) {
  shown = node;
  const steps = [];
  for (let step = node; step; step = step.parent) {
    if (steps.length < 4 || step === root) steps.unshift(button(step.label, () => zoom(step)));
  }
  pathBar.replaceChildren(...steps);
  statusLine.textContent = root.area > 0
    ? `${describe(node)} · Click to zoom in, and press Escape to zoom out.` : "There is nothing to show.";
  map.replaceChildren();
  const total = node.children.reduce((sum, child) => sum + child.area, 0);
  squarify(node.children, total, { x: 0, y: 0, w: map.clientWidth, h: map.clientHeight }, LEAST_SHOWN)
    .forEach(box => drawCell(box, 0));
}

// find marks the nodes whose names hold the search text, and those above them.
function find() {
  const text = search.value.toLowerCase();
  for (const node of root.nodes) node.found = node.name.toLowerCase().includes(text);
  for (const node of root.nodes.toReversed()) if (node.found && node.parent) node.parent.found = true;
}

function choose(view) {
  [...viewBar.children].forEach((b, i) => b.setAttribute("aria-pressed", views[i] === view));
  root = grow(view);
  legend.replaceChildren(...(view.legend ?? []).map(i => {
    const node = root.nodes[i], entry = button(`${node.label} ${brief(node)}`, () => zoom(node));
    entry.title = describe(node);
    entry.style.borderLeftColor = shade(node, 0);
    return entry;
  }));
  find();
  zoom(root);
}

viewBar.append(...views.map(view => button(view.title, () => choose(view))));
search.oninput = () => { find(); zoom(shown); };
addEventListener("resize", () => zoom(shown));
addEventListener("keydown", event => event.key === "Escape" && zoom(shown.parent ?? root));
choose(views[0]);
