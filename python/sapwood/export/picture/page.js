// Draws a tree from left to right. Edges go on one canvas, and only the cards in view exist as elements,
// so the size of the tree hardly matters. Nodes are in preorder, and nothing recurses.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const nodes = data.nodes.map(
  ([parent, weight, colour, edge, takesGaps, title, bars, figures, condition, answer, evidence, remarks], id) => ({
    id, weight, colour, edge, takesGaps, title, bars, figures, condition, answer, evidence, remarks,
    parent, children: [], depth: 0, leaves: 0, open: false, y: 0,
  }),
);
for (const node of nodes.slice(1)) {
  node.parent = nodes[node.parent];
  node.parent.children.push(node);
  node.depth = node.parent.depth + 1;
}
for (const node of [...nodes].reverse()) {
  node.leaves ||= 1;
  if (node.parent) node.parent.leaves += node.leaves;
}
const root = nodes[0];

// Every card and every label has the room that the largest needs. Only the longest lines are measured.
function widest(field, font) {
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = `${font} system-ui, sans-serif`;
  const lines = [...new Set(nodes.flatMap((node) => node[field].split("\n")))];
  const longest = lines.sort((a, b) => b.length - a.length).slice(0, 2000);
  return Math.ceil(Math.max(...longest.map((line) => pen.measureText(line).width)));
}

function heightOf(node) {
  const lines = (text) => text.split("\n").length;
  const card = 10 + 18 * lines(node.title) + 11 * node.bars.length + 15 * lines(node.figures);
  return Math.max(card, 15 * (lines(node.edge) + node.takesGaps));
}

const LABEL = 12 + Math.max(64, widest("edge", "12px"));
const CARD = 20 + Math.max(80, widest("title", "bold 13px"), widest("figures", "11px"));
const BEND = 50, COLUMN = LABEL + CARD + BEND, MARGIN = 24, THICKEST_EDGE = 18;
const ROW = 10 + nodes.reduce((tallest, node) => Math.max(tallest, heightOf(node)), 0);
const LEGIBLE = 0.3, CLOSEST = 3, TIPS_AT_FIRST = 12, LEVELS_AT_FIRST = 3;

const view = byId("view"), canvas = byId("edges"), cards = byId("cards");
const camera = { x: 0, y: 0, zoom: 1 };
const elements = new Map();
let shown = [], extent = { width: 0, height: 0 }, path = new Set(), selected = root, framePending = false;

function element(tag, className, ...content) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...content); // strings become text, never markup
  return made;
}

// Layout

function layOut() {
  shown = [];
  let rows = 0, depth = 0;
  for (const waiting = [root]; waiting.length; ) {
    const node = waiting.pop();
    shown.push(node);
    depth = Math.max(depth, node.depth);
    if (node.open) for (let at = node.children.length; at--; ) waiting.push(node.children[at]);
    else node.y = (rows++ + 0.5) * ROW;
  }
  for (const node of [...shown].reverse()) {
    if (node.open) node.y = (node.children[0].y + node.children.at(-1).y) / 2;
  }
  extent = { width: depth * COLUMN + CARD + BEND, height: rows * ROW };
}

// Far out, where no text is drawn, a tall tree keeps its width instead of shrinking to a thread.
const zoomAcross = () => Math.max(camera.zoom, Math.min(LEGIBLE, (view.clientWidth - 2 * MARGIN) / extent.width));
const zoomToFit = () =>
  Math.min(1, (view.clientWidth - 2 * MARGIN) / extent.width, (view.clientHeight - 2 * MARGIN) / extent.height);

function fit() {
  camera.zoom = Math.max(zoomToFit(), 1e-6);
  camera.x = (view.clientWidth - extent.width * zoomAcross()) / 2;
  camera.y = (view.clientHeight - extent.height * camera.zoom) / 2;
  redraw();
}

function zoomBy(factor, x = view.clientWidth / 2, y = view.clientHeight / 2) {
  const [across, down] = [zoomAcross(), camera.zoom];
  camera.zoom = Math.min(CLOSEST, Math.max(down * factor, Math.min(down, zoomToFit() / 2)));
  camera.x = x - ((x - camera.x) * zoomAcross()) / across;
  camera.y = y - ((y - camera.y) * camera.zoom) / down;
  redraw();
}

function panBy(x, y) {
  camera.x += x;
  camera.y += y;
  redraw();
}

function toggle(node) {
  const before = node.y;
  node.open = !node.open;
  layOut();
  panBy(0, (before - node.y) * camera.zoom); // the node stays under the pointer
}

function openAll(open) {
  for (const node of nodes) node.open = node.children.length > 0 && (open || node === root);
  layOut();
  fit();
}

function openHeaviest() {
  let tips = 1;
  for (const closed = [root]; closed.length; ) {
    const node = closed.sort((a, b) => a.weight - b.weight).pop();
    const more = node.children.length - 1;
    const tooDeep = node.depth >= LEVELS_AT_FIRST && root.leaves > TIPS_AT_FIRST;
    if (more < 0 || (node !== root && (tips + more > TIPS_AT_FIRST || tooDeep))) continue;
    node.open = true;
    tips += more;
    for (const child of node.children) closed.push(child);
  }
}

// Drawing

function redraw() {
  if (!framePending) requestAnimationFrame(draw);
  framePending = true;
}

function draw() {
  framePending = false;
  const [width, height, across, down] = [view.clientWidth, view.clientHeight, zoomAcross(), camera.zoom];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const inView = new Set();
  for (const node of shown) {
    const x = camera.x + node.depth * COLUMN * across, y = camera.y + node.y * down;
    if (x - COLUMN * across > width || x + COLUMN * across < 0) continue;
    const from = node.parent ? camera.y + node.parent.y * down : y;
    if (node.parent && Math.max(y, from) > -ROW && Math.min(y, from) < height + ROW) {
      const start = x - (LABEL + BEND) * across, end = x - LABEL * across, middle = (start + end) / 2;
      pen.globalAlpha = path.has(node) ? 1 : 0.45;
      pen.strokeStyle = node.colour;
      pen.lineWidth = Math.max(path.has(node) ? 2 : 1, THICKEST_EDGE * node.weight * across);
      pen.beginPath();
      pen.moveTo(start, from);
      pen.bezierCurveTo(middle, from, middle, y, end, y);
      pen.lineTo(x, y);
      pen.stroke();
    }
    if (y < -ROW * down || y > height + ROW * down) continue;
    if (down >= LEGIBLE) {
      inView.add(node);
    } else {
      const thickness = Math.max(1.5, 0.8 * ROW * down);
      pen.globalAlpha = 1;
      pen.fillStyle = node === selected ? "black" : node.colour;
      pen.fillRect(x, y - thickness / 2, CARD * across, thickness);
    }
  }
  placeCards(inView);
}

function placeCards(inView) {
  for (const [node, made] of elements) {
    if (inView.has(node)) continue;
    made.remove();
    elements.delete(node);
  }
  // Positions are measured from the corner of the view: browsers misplace elements millions of pixels out.
  const [left, top] = [camera.x / camera.zoom, camera.y / camera.zoom];
  cards.style.transform = `scale(${camera.zoom})`;
  for (const node of inView) {
    if (!elements.has(node)) elements.set(node, cards.appendChild(makeCard(node)));
    const made = elements.get(node), card = made.querySelector(".card"), fold = made.querySelector(".fold");
    made.style.left = `${left + node.depth * COLUMN - LABEL}px`;
    made.style.top = `${top + node.y}px`;
    card.classList.toggle("on-path", path.has(node));
    card.classList.toggle("selected", node === selected);
    if (fold && fold.getAttribute("aria-expanded") !== String(node.open)) {
      fold.setAttribute("aria-expanded", node.open);
      fold.textContent = node.open ? "\u2212" : `+${node.leaves}`;
      fold.title = node.open ? "Collapse" : `Expand: ${node.leaves} leaves below`;
    }
  }
}

function makeBars(node) {
  return node.bars.map((pieces) => {
    const bar = element("span", "bar");
    for (const [share, colour] of pieces) {
      Object.assign(bar.appendChild(element("i")).style, { width: `${100 * share}%`, background: colour });
    }
    return bar;
  });
}

function makeCard(node) {
  const words = element("span", "", element("span", "", node.edge), element("small", "", node.takesGaps ? "or missing" : ""));
  const card = element("button", node.children.length ? "card" : "card leaf",
    element("b", "", node.title), ...makeBars(node), element("small", "", node.figures));
  card.style.setProperty("--colour", node.colour);
  card.onclick = () => select(node);
  const made = element("div", "node", element("div", "label", node.parent ? words : ""), card);
  made.dataset.node = node.id;
  made.title = `${node.condition ?? "all rows"}\n${node.title}\n${node.figures}`;
  if (node.children.length) made.appendChild(element("button", "fold")).onclick = () => toggle(node);
  return made;
}

function select(node) {
  selected = node;
  path = new Set();
  for (let above = node; above; above = above.parent) path.add(above);
  const conditions = element("ol");
  for (const step of [...path].reverse().slice(1)) conditions.append(element("li", "", step.condition));
  const paragraphs = (texts) => texts.map((text) => element("p", "", text));
  byId("details").replaceChildren(
    element("h3", "", `${node.children.length ? "Node" : "Leaf"} ${node.id} predicts`),
    element("h2", "", node.answer), ...makeBars(node), ...paragraphs(node.evidence),
  );
  if (node.parent) byId("details").append(element("h3", "", "Reached if"), conditions);
  if (node.children.length) {
    const branches = paragraphs([...node.children.map((child) => child.condition), ...node.remarks]);
    byId("details").append(element("h3", "", "Branches"), ...branches);
  }
  redraw();
}

function writeHeader() {
  const depth = nodes.reduce((deepest, node) => Math.max(deepest, node.depth), 0);
  byId("size").textContent = `${root.leaves.toLocaleString("en")} ${root.leaves > 1 ? "leaves" : "leaf"}, depth ${depth}`;
  for (const { heading, classes, ends } of data.keys) {
    const key = byId("keys").appendChild(element("div", "", heading && element("span", "", heading)));
    for (const [name, colour] of classes) {
      key.appendChild(element("span", "", element("i"), name)).firstChild.style.background = colour;
    }
    if (ends) {
      const scale = element("i", "scale");
      scale.style.background = `linear-gradient(to right, ${data.scale})`;
      key.append(element("span", "", ends[0], scale, ends[1]));
    }
  }
  byId("notes").prepend(...data.notes.map((note) => element("p", "", note)));
}

// Input

const pointers = new Map();
let travelled = 0;

function inViewCoordinates(event) {
  const corner = view.getBoundingClientRect();
  return [event.clientX - corner.left, event.clientY - corner.top];
}

view.onpointerdown = (event) => {
  if (event.button !== 0) return;
  pointers.set(event.pointerId, inViewCoordinates(event));
  travelled = 0;
};
view.onpointermove = (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  const now = inViewCoordinates(event), other = [...pointers.values()].find((point) => point !== before);
  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  pointers.set(event.pointerId, now);
  travelled += distance(now, before);
  // Once captured, the pointer's release is no click on the card where the drag began.
  if (travelled > 4) view.setPointerCapture(event.pointerId);
  if (other) zoomBy(distance(now, other) / distance(before, other) || 1, ...other);
  else panBy(now[0] - before[0], now[1] - before[1]);
};
window.onpointerup = window.onpointercancel = (event) => pointers.delete(event.pointerId);

// Far out there are no cards to click, so a click goes to the nearest node and zooms in on it.
view.onclick = (event) => {
  if (travelled > 4 || camera.zoom >= LEGIBLE) return;
  const [x, y] = inViewCoordinates(event), across = zoomAcross();
  const away = (node) =>
    Math.hypot(camera.x + (node.depth * COLUMN + CARD / 2) * across - x, camera.y + node.y * camera.zoom - y);
  const nearest = shown.reduce((best, node) => (away(node) < away(best) ? node : best));
  Object.assign(camera, { zoom: 1, x: x - nearest.depth * COLUMN - CARD / 2, y: y - nearest.y });
  select(nearest);
};
view.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.002)), ...inViewCoordinates(event));
}, { passive: false });
view.onkeydown = (event) => {
  const step = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] }[event.key];
  const factor = { "+": 1.4, "=": 1.4, "-": 1 / 1.4 }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey || !(step || factor)) return;
  event.preventDefault();
  if (step) panBy(...step);
  else zoomBy(factor);
};
byId("expand").onclick = () => openAll(true);
byId("collapse").onclick = () => openAll(false);
byId("zoom-in").onclick = () => zoomBy(1.4);
byId("zoom-out").onclick = () => zoomBy(1 / 1.4);
byId("fit").onclick = fit;
window.onresize = redraw;

cards.style.setProperty("--label", `${LABEL}px`);
cards.style.setProperty("--card", `${CARD}px`);
writeHeader();
openHeaviest();
layOut();
select(root);
fit();
