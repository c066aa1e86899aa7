// Puts the page's charts into the element "charts". Text goes onto a canvas or into text nodes, never
// into markup.

function tag(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function saveButton(chart, label, type, write) {
  const stem =
    chart.title
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 80) || "plot";
  const save = () => {
    const href = URL.createObjectURL(new Blob([write()], {type}));
    tag("a", {href, download: `${stem}.${label.toLowerCase()}`}).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return tag(
    "button",
    {type: "button", className: label.toLowerCase(), title: `Save as ${label}`, onclick: save},
    label,
  );
}

// A click on a name hides its curve, and the pointer on it fades the others.
function legendFor(chart, hidden, canvas) {
  const highlight = (index) => {
    const drawn = Chart.getChart(canvas);
    if (!drawn) return;
    drawn.highlighted = index;
    chart.lines.forEach((line, each) => drawn.setDatasetVisibility(each, !hidden.has(each)));
    drawn.update();
  };
  return tag(
    "div",
    {className: "legend"},
    ...chart.lines.flatMap((line, index) => {
      if (!line.name) return [];
      const sample = shape(
        "svg",
        {width: SWATCH_WIDTH + 2, height: 12, viewBox: `0 -6 ${SWATCH_WIDTH + 2} 12`},
        ...swatch(chart, line),
      );
      const entry = tag("button", {type: "button", ariaPressed: "true"}, sample, line.name);
      entry.onmouseenter = entry.onfocus = () => highlight(hidden.has(index) ? undefined : index);
      entry.onmouseleave = entry.onblur = () => highlight(undefined);
      entry.onclick = () => {
        if (!hidden.delete(index)) hidden.add(index);
        entry.ariaPressed = String(!hidden.has(index));
        highlight(undefined);
      };
      return [entry];
    }),
  );
}

// A sweep can have thousands of charts, so all but a group's first are drawn only when about to be seen.
const DRAWN_AT_ONCE = 12;
const undrawn = new Map();
const viewWatcher = new IntersectionObserver(
  (entries) => {
    for (const {target, isIntersecting} of entries) {
      if (!isIntersecting || !undrawn.has(target)) continue;
      drawChart(target, undrawn.get(target));
      undrawn.delete(target);
      viewWatcher.unobserve(target);
    }
  },
  {rootMargin: "400px"},
);

function figureFor(chart, drawsAtOnce, pending) {
  const hidden = new Set();
  const canvas = tag("canvas", {
    role: "img",
    ariaLabel: `${chart.title}: ${chart.y.label} against ${chart.x.label}`,
  });
  pending.push(() => {
    if (drawsAtOnce) return drawChart(canvas, chart);
    undrawn.set(canvas, chart);
    return viewWatcher.observe(canvas);
  });
  return tag(
    "figure",
    {},
    tag(
      "figcaption",
      {},
      tag("b", {}, chart.title),
      saveButton(chart, "SVG", "image/svg+xml", () => svgOf(chart, hidden)),
      saveButton(chart, "CSV", "text/csv", () => csvOf(chart, hidden)),
    ),
    tag("div", {className: "plot", style: `height: ${plotHeight(chart)}px`}, canvas),
    legendFor(chart, hidden, canvas),
    tag("p", {}, chart.note),
  );
}

// Chart.js takes its size from the page, so the figures go in first.
function addFigures(parent, sources) {
  const pending = [];
  const grid = tag("div", {className: "figures"});
  parent.append(grid);
  sources.forEach((source, index) =>
    grid.append(figureFor(JSON.parse(source.textContent), index < DRAWN_AT_ONCE, pending)),
  );
  for (const draw of pending) draw();
}

const holder = document.getElementById("charts");
holder.closest("[hidden]")?.removeAttribute("hidden");
Object.assign(Chart.defaults, {color: getComputedStyle(document.body).color, borderColor: "#8883"});
Object.assign(Chart.defaults.font, {family: FONT, size: FONT_SIZE});
const groups = new Map();
for (const source of document.querySelectorAll("script[data-group]")) {
  if (!groups.has(source.dataset.group)) groups.set(source.dataset.group, []);
  groups.get(source.dataset.group).push(source);
}
for (const [title, sources] of groups) {
  if (!title) {
    addFigures(holder, sources);
    continue;
  }
  const fold = tag("details", {}, tag("summary", {}, `${title} (${sources.length})`));
  fold.addEventListener("toggle", () => addFigures(fold, sources), {once: true});
  holder.append(fold);
}
