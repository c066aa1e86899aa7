// Draws only the rows in view. All data goes in as text nodes, never as markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
// The places in a row. A note has frame 0, and its kind in place of a layout.
const [FRAME, TIME, FROM, TO, TEXT, LAYOUT, VALUES] = [0, 1, 2, 3, 4, 5, 6];
const ROW_HEIGHT = 22;
const MOST_LANES = 6;
const NOTE_KINDS = {
  firmware: "firmware", state: "states", call: "calls", completion: "completions", event: "events",
};
// These would bury the packets, so they are hidden at first.
const BUSY_KINDS = ["firmware", "state", "call"];
const MOST_STORY_ITEMS = 40;
const ITEM_KINDS = {
  violation: "Violations", failure: "Failures", doubt: "Doubts", gap: "Not judged", warning: "Warnings",
  note: "Notes", connection: "Connections",
};

const byId = (id) => document.getElementById(id);
const losses = new Map(data.losses);
const findings = new Map();
const hiddenKinds = new Set();
let visible = [];
let lanes = [];
let laneWidth = 0;
let chosen = null;
let evidence = new Set();

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function hostName(host) {
  return host < 0 ? "nobody" : data.hosts[host];
}

function clockText(nanoseconds) {
  const digits = String(Math.abs(nanoseconds)).padStart(10, "0");
  const fraction = digits.slice(-9).match(/.../g).join(" ");
  return `${nanoseconds < 0 ? "-" : ""}${digits.slice(0, -9)}.${fraction}`;
}

function toneOf(row) {
  if (row[FRAME] === 0) return ["incident", "failure"].includes(row[LAYOUT]) ? "trouble" : "inside";
  const name = row[TEXT].split(" ", 1)[0];
  if (/NAK|REJ|TERMINATE|RST/.test(name)) return "trouble";
  if (/^(cm|mpa)\./.test(name)) return "control";
  return /^tcp\.|ACK$|^pfc$/.test(name) ? "quiet" : "";
}

function placed(className, left, width) {
  const made = element("span", className);
  made.style.left = `${left}px`;
  if (width !== undefined) made.style.width = `${width}px`;
  return made;
}

function lanesCell(...children) {
  const cell = element("span", "lanes", ...children);
  cell.style.width = `${lanes.length ? lanes.length * laneWidth : 240}px`;
  return cell;
}

function drawLanes(row) {
  const isLost = losses.has(row[FRAME]);
  if (!lanes.length) {
    const arrow = isLost ? " -\u00d7 " : " \u2192 ";
    return lanesCell(hostName(row[FROM]) + (row[FRAME] ? arrow + hostName(row[TO]) : ""));
  }
  const middleOf = (host) => (lanes.indexOf(host) + 0.5) * laneWidth;
  const cell = lanesCell(...lanes.map((host) => placed("life", middleOf(host))));
  const [start, end] = [middleOf(row[FROM]), middleOf(row[TO])];
  if (start === end) {
    cell.append(placed(`dot ${toneOf(row)}`, start));
    return cell;
  }
  const length = isLost ? laneWidth / 2 : Math.abs(end - start) - 2;
  const style = `arrow ${start < end ? "right" : "left"} ${isLost ? "lost" : toneOf(row)}`;
  cell.append(placed(style, start < end ? start : start - length, length));
  return cell;
}

// A packet's capsule and remarks come last in its text, where a narrow window would cut them off.
function remarksFirst(row) {
  const parts = row[FRAME] ? row[TEXT].match(/^(\S+)(.*?) +(\[.*)$/) : null;
  return parts ? `${parts[1]} ${parts[3]}${parts[2]}` : row[TEXT];
}

function drawRow(row, index) {
  const broken = findings.get(row[FRAME]) ?? [];
  const text = element("span", "text", ...broken.map((item) => element("span", "badge", item.title.split(" ", 1)[0])),
    element("span", toneOf(row), remarksFirst(row)));
  text.title = row[TEXT];
  const line = element("div", "row", element("span", "frame", row[FRAME] || ""),
    element("span", "time", clockText(row[TIME])), drawLanes(row), text);
  if (broken.length) line.classList.add(broken[0].kind);
  line.classList.toggle("evidence", evidence.has(row[FRAME]));
  line.classList.toggle("chosen", row === chosen);
  line.style.top = `${index * ROW_HEIGHT}px`;
  line.addEventListener("click", () => choose(row));
  return line;
}

function draw() {
  const scroller = byId("scroller");
  const first = Math.max(0, Math.floor(scroller.scrollTop / ROW_HEIGHT) - 10);
  const inView = visible.slice(first, first + Math.ceil(scroller.clientHeight / ROW_HEIGHT) + 20);
  byId("rows").replaceChildren(...inView.map((row, index) => drawRow(row, first + index)));
  byId("columns").scrollLeft = scroller.scrollLeft;
}

// With many hosts in view there are no lanes, and each row names its ends.
function layOut() {
  const hosts = new Set();
  for (const row of visible) {
    hosts.add(row[FROM]).add(row[TO]);
    if (hosts.size > MOST_LANES) break;
  }
  lanes = hosts.size > MOST_LANES ? [] : [...hosts].sort((a, b) => a - b);
  laneWidth = Math.min(170, Math.max(80, ...lanes.map((host) => 7.5 * hostName(host).length + 14)));
  const names = lanes.map((host, index) => {
    const name = placed("lane-name", index * laneWidth, laneWidth);
    name.textContent = name.title = hostName(host);
    return name;
  });
  byId("columns").replaceChildren(element("span", "frame", "frame"), element("span", "time", "time (s)"),
    lanesCell(...names));
  byId("rows").style.height = `${visible.length * ROW_HEIGHT}px`;
  const rest = data.leftOut ? `; ${data.leftOut.toLocaleString("en")} later ones are not in this report` : "";
  byId("count").textContent =
    `${visible.length.toLocaleString("en")} of ${data.rows.length.toLocaleString("en")} rows${rest}`;
}

function applyFilters() {
  const wanted = byId("filter").value.toLowerCase();
  const host = byId("host").value === "" ? null : Number(byId("host").value);
  visible = data.rows.filter((row) => (row[FRAME] !== 0 || !hiddenKinds.has(row[LAYOUT])) &&
    (host === null || row[FROM] === host || row[TO] === host) &&
    (wanted === "" || row[TEXT].toLowerCase().includes(wanted)));
  layOut();
  draw();
}

function valueText(value) {
  return typeof value === "number" && value > 9 ? `${value} (0x${value.toString(16)})` : String(value);
}

function showDetails(row) {
  const ends = hostName(row[FROM]) + (row[FRAME] ? ` \u2192 ${hostName(row[TO])}` : "");
  const parts = [element("h2", "", row[FRAME] ? `Frame ${row[FRAME]}: ${ends}` : ends), element("p", "", row[TEXT])];
  if (losses.has(row[FRAME])) parts.push(element("p", "trouble", `Lost: ${losses.get(row[FRAME]) || "dropped by a fault"}`));
  parts.push(...(findings.get(row[FRAME]) ?? []).map(drawItem));
  if (row[FRAME]) {
    parts.push(element("table", "", ...data.layouts[row[LAYOUT]].map((name, index) =>
      element("tr", "", element("td", "", name), element("td", "", valueText(row[VALUES][index]))))));
  }
  byId("details").replaceChildren(...parts);
}

function choose(row) {
  chosen = row;
  evidence = new Set((findings.get(row[FRAME]) ?? []).flatMap((item) => item.evidence));
  showDetails(row);
  draw();
}

function reveal(row) {
  if (!visible.includes(row)) {
    byId("filter").value = byId("host").value = "";
    applyFilters();
  }
  const scroller = byId("scroller");
  const top = visible.indexOf(row) * ROW_HEIGHT;
  if (top < scroller.scrollTop || top + ROW_HEIGHT > scroller.scrollTop + scroller.clientHeight) {
    scroller.scrollTop = top - scroller.clientHeight / 2;
  }
  choose(row);
}

function goToFrame(frame) {
  const row = data.rows.find((each) => each[FRAME] >= frame);
  if (row) reveal(row);
}

function drawItem(item) {
  const links = [item.frame, ...item.evidence].filter((frame) => frame > 0).map((frame) => {
    if (!data.hasDiagram) return `frame ${frame} `;
    const link = element("button", "", `frame ${frame}`);
    link.addEventListener("click", () => goToFrame(frame));
    return link;
  });
  return element("div", `item ${item.kind}`, element("b", "", item.title), element("p", "", item.text), ...links);
}

// What went wrong in a row, in a few words that like rows share; nothing if all is well.
function troubleIn(row) {
  if (row[FRAME] === 0) return toneOf(row) === "trouble" ? row[TEXT] : "";
  const name = row[TEXT].split(" ", 1)[0];
  const fault = row[TEXT].match(/\[(fault: [^\]]*)/);
  if (fault) return `${name}, ${fault[1]}`;
  if (losses.has(row[FRAME])) return `${name} is lost${losses.get(row[FRAME]) ? `: ${losses.get(row[FRAME])}` : ""}`;
  return toneOf(row) === "trouble" ? name : "";
}

// Between two incidents, rows that are alike make one entry.
function storyEntries() {
  const entries = [];
  let alike = new Map();
  for (const row of data.rows) {
    const text = troubleIn(row);
    if (!text) continue;
    const isIncident = row[LAYOUT] === "incident";
    const likeness = (isIncident ? `${row[FROM]} ${text}` : text).replace(/(0x)?\d[\da-f.]*/g, "");
    if (isIncident && !alike.has(likeness)) alike = new Map();
    if (!alike.has(likeness)) alike.set(likeness, entries[entries.push({row, text, count: 0}) - 1]);
    alike.get(likeness).count += 1;
  }
  return entries;
}

function drawStoryEntry({row, text, count}) {
  const link = element("button", "", `${clockText(row[TIME])} s`);
  link.addEventListener("click", () => reveal(row));
  const more = count > 1 ? `, and ${(count - 1).toLocaleString("en")} more like it` : "";
  return element("div", "item story", link, element("p", "", `${hostName(row[FROM])}: ${text}${more}`));
}

// A long story keeps its beginning and its end.
function addStory(entries) {
  if (!entries.length) return;
  const half = MOST_STORY_ITEMS / 2;
  const parts = entries.length <= MOST_STORY_ITEMS ? entries.map(drawStoryEntry) : [
    ...entries.slice(0, half).map(drawStoryEntry),
    element("p", "quiet", `${(entries.length - MOST_STORY_ITEMS).toLocaleString("en")} more`),
    ...entries.slice(-half).map(drawStoryEntry)];
  byId("story").append(element("h2", "", "What went wrong, and what followed"), ...parts);
}

function addItems() {
  for (const [kind, heading] of Object.entries(ITEM_KINDS)) {
    const items = data.items.filter((item) => item.kind === kind);
    if (items.length) byId("items").append(element("h2", "", heading), ...items.map(drawItem));
  }
  for (const item of data.items) {
    if (item.frame === 0 || (item.kind !== "violation" && item.kind !== "doubt")) continue;
    findings.set(item.frame, [...findings.get(item.frame) ?? [], item]);
  }
}

function addControls() {
  const present = new Set(data.rows.map((row) => row[LAYOUT]));
  const isRunWithPackets = data.metrics.length > 0 && data.layouts.length > 0;
  for (const [kind, label] of Object.entries(NOTE_KINDS)) {
    if (!present.has(kind)) continue;
    if (BUSY_KINDS.includes(kind) && isRunWithPackets) hiddenKinds.add(kind);
    const box = Object.assign(element("input"), {type: "checkbox", checked: !hiddenKinds.has(kind), name: kind});
    box.addEventListener("input", () => (box.checked ? hiddenKinds.delete(kind) : hiddenKinds.add(kind)));
    byId("kinds").append(element("label", "", box, ` ${label}`));
  }
  data.hosts.forEach((name, host) => byId("host").append(new Option(name, host)));
  byId("controls").addEventListener("submit", (event) => event.preventDefault());
  byId("controls").addEventListener("input", (event) => {
    if (event.target.id !== "goto") return applyFilters();
    if (event.target.value > 0) goToFrame(Number(event.target.value));
  });
  byId("scroller").addEventListener("scroll", draw);
  byId("scroller").addEventListener("keydown", (event) => {
    const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
    const next = step && visible[visible.indexOf(chosen) + step];
    if (!next) return;
    event.preventDefault();
    reveal(next);
  });
  window.addEventListener("resize", draw);
}

function addMetrics() {
  if (!data.metrics.length) return;
  const rows = data.metrics.map((cells) => element("tr", "", ...cells.map((cell) => element("td", "", cell))));
  byId("metrics").append(element("h2", "", "Metrics"), element("table", "", ...rows));
}

// Without packets, the plots take the diagram's place.
function leaveOutDiagram() {
  byId("no-packets").hidden = false;
  byId("diagram").replaceWith(byId("plots"));
  document.body.classList.add("no-diagram");
}

byId("title").textContent = data.title;
byId("subtitle").textContent = data.subtitle;
byId("verdict").textContent = byId("verdict").className = data.verdict;
addItems();
addMetrics();
if (data.hasDiagram) {
  byId("plots").addEventListener("toggle", draw);
  addControls();
  applyFilters();
  const story = storyEntries();
  addStory(story);
  // After a crash or the like, the story matters more than the plots.
  if (story.some(({row}) => row[LAYOUT] === "incident")) byId("plots").open = false;
  // The plots are drawn after this script, and take some of the diagram's height.
  document.addEventListener("DOMContentLoaded", () => {
    // Packets that an incident destroyed were sent before it.
    const start = story.find(({row}) => row[LAYOUT] === "incident" && row[TIME] - story[0].row[TIME] < 1e6) ?? story[0];
    if (start && !findings.size) return reveal(start.row);
    goToFrame(findings.size ? Math.min(...findings.keys()) : 1);
  });
} else {
  leaveOutDiagram();
}
