// Writes a chart as SVG and its data as CSV. Both leave out the curves whose indices are in `hidden`.

const SVG_WIDTH = 480;
const LEGEND_ROW = 18;
const SWATCH_WIDTH = 30;

const rounded = (text) => String(text).replace(/\d+\.\d{3,}/g, (digits) => Number(Number(digits).toFixed(2)));

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== "") made.setAttribute(name, rounded(value));
  }
  // XML does not allow these two characters.
  made.append(
    ...children.map((child) =>
      typeof child === "string" ? child.replace(/[\ufffe\uffff]/g, "\ufffd") : child,
    ),
  );
  return made;
}

function stroke(d, colour, width, dash = [], opacity = undefined) {
  return shape("path", {
    d,
    fill: "none",
    stroke: colour,
    "stroke-width": width,
    "stroke-opacity": opacity,
    "stroke-dasharray": dash.join(" "),
  });
}

function markerAt(x, y, {marker, colour}) {
  return shape("path", {d: marker.path, transform: `translate(${x} ${y})`, fill: colour, stroke: colour});
}

function barShape(place, colour, opacity) {
  return shape("rect", {...place, fill: colour, "fill-opacity": opacity, stroke: colour});
}

// The sample of a curve in a legend, centred on y = 0.
function swatch(chart, line) {
  const style = styleOf(chart, line);
  if (chart.kind === "bars")
    return [barShape({x: 8, y: -5, width: SWATCH_WIDTH - 8, height: 10}, style.colour, style.opacity)];
  return [
    stroke(`M0 0H${SWATCH_WIDTH}`, style.colour, 1.5, style.dash),
    markerAt(SWATCH_WIDTH - 4, 0, style),
  ];
}

function axesShapes(chart, drawn) {
  const {
    scales,
    chartArea: {left, right, top, bottom},
  } = drawn;
  const parts = [];
  scales.y.ticks.forEach(({label}, index) => {
    const y = scales.y.getPixelForTick(index);
    parts.push(
      stroke(`M${left} ${y}H${right}`, "#dddddd", 0.5),
      stroke(`M${left - 4} ${y}h4`, "#000000", 0.8),
      shape("text", {x: left - 7, y: y + 4.5, "text-anchor": "end"}, label),
    );
  });
  const angle = scales.x.labelRotation;
  scales.x.ticks.forEach(({label, value}) => {
    const x = scales.x.getPixelForValue(value);
    if (chart.kind !== "bars") parts.push(stroke(`M${x} ${top}V${bottom}`, "#dddddd", 0.5));
    parts.push(
      stroke(`M${x} ${bottom}v4`, "#000000", 0.8),
      ...[label]
        .flat()
        .map((text, row) =>
          shape(
            "text",
            {
              y: row * 1.2 * FONT_SIZE,
              "text-anchor": angle ? "end" : "middle",
              transform: `translate(${x} ${bottom + (angle ? 14 : 19)}) rotate(${-angle})`,
            },
            text,
          ),
        ),
    );
  });
  return [
    ...parts,
    stroke(`M${left} ${top}H${right}V${bottom}H${left}z`, "#000000", 0.8),
    shape("text", {x: (left + right) / 2, y: scales.x.bottom - 8, "text-anchor": "middle"}, chart.x.label),
    shape(
      "text",
      {transform: `translate(16 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle"},
      chart.y.label,
    ),
  ];
}

function lineShapes(chart, drawn, lineIndex) {
  const line = chart.lines[lineIndex];
  const style = styleOf(chart, line);
  const elements = drawn.getDatasetMeta(lineIndex).data;
  const isMissing = (at) => (drawn.data.datasets[lineIndex].points[at]?.y ?? null) === null;
  if (chart.kind === "bars") {
    return elements.flatMap(({x, y, width, base}, at) =>
      isMissing(at)
        ? []
        : [
            barShape(
              {x: x - width / 2, y, width, height: Math.max(0, base - y)},
              barColour(chart, line, at),
              style.opacity,
            ),
          ],
    );
  }
  const d = elements
    .map(({x, y}, at) => (isMissing(at) ? "" : `${isMissing(at - 1) ? "M" : "L"}${x} ${y}`))
    .join("");
  return [
    stroke(d, style.colour, 1.5, style.dash),
    ...elements.flatMap(({x, y}, at) =>
      !isMissing(at) && hasMarker(chart, lineIndex, at) ? [markerAt(x, y, style)] : [],
    ),
  ];
}

// Lays the names out in equal columns under the plot, and breaks those that are wider than the picture.
function legendShapes(chart, lines, context) {
  context.font = `${FONT_SIZE}px ${FONT}`;
  const names = lines.map(({name}) => wrapped(name, 56));
  const columnWidth =
    SWATCH_WIDTH + 22 + Math.max(...names.flat().map((text) => context.measureText(text).width));
  const columns = Math.max(1, Math.min(lines.length, Math.floor(SVG_WIDTH / columnWidth)));
  const rowHeight = LEGEND_ROW * Math.max(...names.map((rows) => rows.length));
  const left = Math.max(4, (SVG_WIDTH - columns * columnWidth) / 2 + 8);
  const shapes = lines.map((line, index) => {
    const [x, y] = [
      left + (index % columns) * columnWidth,
      plotHeight(chart) + 10 + Math.floor(index / columns) * rowHeight,
    ];
    return shape(
      "g",
      {transform: `translate(${x} ${y})`},
      ...swatch(chart, line),
      ...names[index].map((text, row) =>
        shape("text", {x: SWATCH_WIDTH + 6, y: 4.5 + row * LEGEND_ROW}, text),
      ),
    );
  });
  return {
    shapes,
    width: left + columns * columnWidth - 8,
    height: 4 + Math.ceil(lines.length / columns) * rowHeight,
  };
}

// The picture is black on white and of one size, whatever the window. A paper gives it a caption, so its
// title is not drawn.
function svgOf(chart, hidden) {
  const canvas = Object.assign(document.createElement("canvas"), {
    width: SVG_WIDTH,
    height: plotHeight(chart),
  });
  const drawn = drawChart(canvas, chart, {responsive: false, devicePixelRatio: 1});
  hidden.forEach((index) => drawn.setDatasetVisibility(index, false));
  drawn.update();
  const shown = [...chart.lines.keys()].filter((index) => !hidden.has(index));
  const named = shown.map((index) => chart.lines[index]).filter(({name}) => name);
  const legend = named.length ? legendShapes(chart, named, drawn.ctx) : {shapes: [], width: 0, height: 0};
  const {paths, labels} = extrasOf(chart, drawn, "#000000");
  const [width, height] = [Math.ceil(Math.max(SVG_WIDTH, legend.width)), plotHeight(chart) + legend.height];
  const svg = shape(
    "svg",
    {width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT, "font-size": FONT_SIZE},
    shape("title", {}, chart.title),
    shape("desc", {}, chart.note),
    shape("rect", {width, height, fill: "#ffffff"}),
    shape("g", {id: "axes"}, ...axesShapes(chart, drawn)),
    shape(
      "g",
      {id: "curves", "stroke-linejoin": "round"},
      ...shown.map((index) => shape("g", {}, ...lineShapes(chart, drawn, index))),
    ),
    shape(
      "g",
      {id: "extras"},
      ...paths.map(({d, colour, dash, opacity}) => stroke(d, colour, 1, dash, opacity)),
      ...labels.map(({x, y, text, align = "middle"}) =>
        shape("text", {x, y, "text-anchor": align, "font-size": FONT_SIZE - 2}, text),
      ),
    ),
    shape("g", {id: "legend"}, ...legend.shapes),
  );
  drawn.destroy();
  return `<?xml version="1.0" encoding="UTF-8"?>\n${new XMLSerializer().serializeToString(svg)}\n`;
}

// As in the program's other tables, text that a spreadsheet would take for a formula gets an apostrophe.
function csvCell(value) {
  if (typeof value !== "string") return String(value ?? "");
  const text = /^ *[=+\-@]/.test(value) ? `'${value}` : value;
  return /[,;" ]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// A row for each point. Where the values along the bottom have names, such as 1MiB, those get a column too.
function csvOf(chart, hidden) {
  const names = new Map(chart.x.names);
  const xCells = (value, name) => (chart.kind === "bars" ? [name] : names.size > 0 ? [value, name] : [value]);
  const hasErrors = chart.lines.some(({points}) => points.some((point) => point.length > 2));
  const errorCells = (value) => (hasErrors ? [value] : []);
  const header = [
    "curve",
    ...xCells(chart.x.label, chart.kind === "bars" ? chart.x.label : "label"),
    chart.y.label,
    ...errorCells("ci95"),
  ];
  const rows = chart.lines.flatMap((line, index) =>
    hidden.has(index)
      ? []
      : line.points.map(([x, y, error]) => [line.name, ...xCells(x, names.get(x)), y, ...errorCells(error)]),
  );
  return [header, ...rows].map((cells) => `${cells.map(csvCell).join(",")}\n`).join("");
}
