// Turns a chart's data into a Chart.js chart. The page and the saved SVG are both drawn from this.

// Okabe and Ito's colours, which most colour-blind readers can tell apart. Each has a marker for print.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31", "#888888"];
const MARKERS = [
  {style: "circle", path: "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0z"},
  {style: "rect", path: "M-3-3h6v6h-6z"},
  {style: "triangle", path: "M0-4L3.5 2.5h-7z"},
  {style: "rectRot", path: "M0-4L4 0L0 4L-4 0z"},
  {style: "triangle", rotation: 180, path: "M0 4L3.5-2.5h-7z"},
  {style: "crossRot", path: "M-3-3L3 3M3-3L-3 3"},
  {style: "cross", path: "M-4 0h8M0-4v8"},
  {style: "star", path: "M-4 0h8M0-4v8M-3-3L3 3M3-3L-3 3"},
];
const DASHES = [[], [7, 3], [2, 2], [7, 3, 2, 3], [14, 4], [7, 3, 2, 3, 2, 3]];
const BAR_OPACITIES = [1, 0.55, 0.25, 0.05, 0.75, 0.4];
const MARKERS_ON_A_CURVE = 5;
const MOST_MARKED_POINTS = 30;
const MOST_LABELLED_BARS = 12;
const FONT = "Helvetica, Arial, sans-serif";
const FONT_SIZE = 13;

const number = (value, digits = 4) => value.toLocaleString("en", {maximumSignificantDigits: digits});
const faded = (colour, opacity) =>
  colour +
  Math.round(255 * opacity)
    .toString(16)
    .padStart(2, "0");

function styleOf(chart, line) {
  const rounds = 1 + Math.floor(Math.max(...chart.lines.map(({hue}) => hue)) / COLOURS.length);
  const pattern = (line.variant * rounds + Math.floor(line.hue / COLOURS.length)) % DASHES.length;
  const hue = line.hue % COLOURS.length;
  return {colour: COLOURS[hue], marker: MARKERS[hue], dash: DASHES[pattern], opacity: BAR_OPACITIES[pattern]};
}

// The bars of a lone series take the colours that their values have as curves in other charts.
function barColour(chart, line, place) {
  return chart.lines.length === 1 ? COLOURS[place % COLOURS.length] : styleOf(chart, line).colour;
}

// Dense curves get a few markers each, staggered so that curves which coincide can still be seen.
function hasMarker(chart, lineIndex, index) {
  const {points} = chart.lines[lineIndex];
  const isAlone = [index - 1, index + 1].every((other) => (points[other]?.[1] ?? null) === null);
  if ((chart.kind === "marked" && points.length <= MOST_MARKED_POINTS) || isAlone) return true;
  const gap = Math.ceil(points.length / MARKERS_ON_A_CURVE);
  return chart.lines.length > 1 && index % gap === Math.floor((gap * (lineIndex + 0.5)) / chart.lines.length);
}

function sizeText(bytes) {
  const power = Math.min(4, Math.max(0, Math.floor(Math.log10(bytes) / 3 + 1e-9)));
  return `${number(bytes / 1000 ** power)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

function wrapped(text, width) {
  return text.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S{${width}}`, "gu")) ?? [""];
}

// The names under bars are broken into rows if their words fit side by side, and are slanted otherwise.
function barNames(chart) {
  const names = chart.kind === "bars" ? chart.x.names.map(([, text]) => text) : [];
  const room = Math.floor(46 / Math.max(1, names.length));
  const fits = room > 0 && names.every((name) => name.split(" ").every((word) => word.length <= room));
  const rows = names.map((name) => wrapped(name, fits ? room : 30));
  const heightOf = (name) => 16 * (name.length - 1) + (fits ? 0 : 5 * name[0].length);
  return {rows, angle: fits ? 0 : 45, height: rows.reduce((most, name) => Math.max(most, heightOf(name)), 0)};
}

const plotHeight = (chart) => 290 + barNames(chart).height;

// Chart.js would label every tenth of a decade.
function thinLogarithmicTicks(scale, mostDecadesInDetail) {
  const multiples = Math.log10(scale.max / scale.min) > mostDecadesInDetail ? [1] : [1, 2, 5];
  const kept = scale.ticks.filter(({value}) =>
    multiples.includes(Number(value.toExponential(3).split("e")[0])),
  );
  if (kept.length > 1) scale.ticks = kept;
}

// Leaves out the ticks whose labels would run into the one before.
function namedTicks(axis) {
  const place = axis.log ? Math.log : (value) => value;
  const span = place(axis.names.at(-1)[0]) - place(axis.names[0][0]);
  const kept = [];
  for (const [value, text] of axis.names) {
    const last = kept.at(-1);
    if (!last || place(value) - place(last.value) >= span * 0.011 * (text.length + last.text.length + 2))
      kept.push({value, text});
  }
  return kept;
}

function scaleFor(axis, mostDecadesInDetail) {
  const names = new Map(axis.names);
  const label = axis.size ? sizeText : (value) => names.get(value) ?? number(value, 6);
  const scale = {type: axis.log ? "logarithmic" : "linear", ticks: {maxRotation: 0, callback: label}};
  if (names.size > 0 && !axis.size) {
    scale.afterBuildTicks = (built) => (built.ticks = namedTicks(axis));
    scale.ticks.autoSkip = false;
    Object.assign(scale, {min: axis.names[0][0], max: axis.names.at(-1)[0]});
  } else if (axis.log) {
    scale.afterBuildTicks = (built) => thinLogarithmicTicks(built, mostDecadesInDetail);
    scale.ticks.autoSkip = false;
  } else {
    scale.ticks.maxTicksLimit = 8;
  }
  return scale;
}

const hasBarLabels = (chart) =>
  chart.kind === "bars" && chart.lines.length * chart.x.names.length <= MOST_LABELLED_BARS;

function scalesFor(chart) {
  const {angle} = barNames(chart);
  const highest = (valueOf) =>
    chart.lines.flatMap((line) => line.points.map(valueOf)).reduce((a, b) => Math.max(a, b), 0);
  // The intervals of a few seeds can be so wide that showing them whole would flatten the curves.
  const withIntervals = Math.min(
    highest(([, y, error = 0]) => y + error),
    1.4 * highest(([, y]) => y),
  );
  const top = Math.max(withIntervals, ...chart.limits);
  const x =
    chart.kind === "bars"
      ? {
          ticks: {autoSkip: chart.x.names.length > 20, minRotation: angle, maxRotation: angle},
          grid: {display: false},
        }
      : scaleFor(chart.x, 2);
  const y = {
    ...scaleFor(chart.y, 3),
    beginAtZero: !chart.y.log,
    suggestedMax: top * (hasBarLabels(chart) ? 1.07 : 1),
  };
  x.title = {display: true, text: chart.x.label};
  y.title = {display: true, text: chart.y.label};
  return {x, y};
}

function datasetFor(chart, line, lineIndex) {
  const {colour, marker, dash, opacity} = styleOf(chart, line);
  const points = line.points.map(([x, y, error]) => ({x, y, error}));
  // While the pointer is on a name in the legend, the other curves fade.
  const shade = (base, share) => (context) =>
    faded(base(context), share * ((context.chart.highlighted ?? lineIndex) === lineIndex ? 1 : 0.12));
  if (chart.kind === "bars") {
    const byPlace = new Map(points.map((point) => [point.x, point]));
    const inPlaces = chart.x.names.map(([x]) => byPlace.get(x) ?? {x, y: null});
    const base = ({dataIndex}) => barColour(chart, line, dataIndex ?? 0);
    return {
      label: line.name,
      points: inPlaces,
      data: inPlaces.map(({y}) => y),
      borderWidth: 1,
      maxBarThickness: 60,
      borderColor: shade(base, 1),
      backgroundColor: shade(base, opacity),
    };
  }
  return {
    label: line.name,
    points,
    data: points,
    borderWidth: 1.5,
    borderDash: dash,
    clip: 6,
    borderColor: shade(() => colour, 1),
    backgroundColor: shade(() => colour, 1),
    pointStyle: marker.style,
    pointRotation: marker.rotation ?? 0,
    pointRadius: ({dataIndex}) => (hasMarker(chart, lineIndex, dataIndex) ? 3.5 : 0),
  };
}

// What Chart.js does not draw itself: confidence intervals, the bounds of `expect`, and the values of bars.
function extrasOf(chart, drawn, ink) {
  const {
    scales: {y},
    chartArea: {left, right},
  } = drawn;
  const pixelOf = (value) => y.getPixelForValue(Math.min(Math.max(value, y.min), y.max));
  const paths = chart.limits
    .filter((limit) => limit >= y.min)
    .map((limit) => ({d: `M${left} ${pixelOf(limit)}H${right}`, colour: ink, dash: [4, 4]}));
  const labels = [];
  drawn.data.datasets.forEach((dataset, index) => {
    if (!drawn.isDatasetVisible(index)) return;
    const colour = chart.kind === "bars" ? ink : styleOf(chart, chart.lines[index]).colour;
    const opacity = chart.kind === "bars" ? 1 : 0.5;
    dataset.points.forEach(({y: value, error = 0}, at) => {
      const isMissingBar = chart.kind === "bars" && value === null;
      if (!error && !hasBarLabels(chart) && !isMissingBar) return;
      const {x} = drawn.getDatasetMeta(index).data[at];
      const [low, high] = [pixelOf(value - error), pixelOf(value + error)];
      // An end that lies beyond the plot has no cap.
      const isCut = value + error > y.max;
      const caps = (value - error < y.min ? "" : `M${x - 4} ${low}h8`) + (isCut ? "" : `M${x - 4} ${high}h8`);
      if (error) paths.push({d: `M${x} ${low}V${high}${caps}`, colour, dash: [], opacity});
      const text = isMissingBar ? "\u00d7" : number(value, value < 1000 ? 3 : 4);
      if (hasBarLabels(chart) || isMissingBar)
        labels.push(isCut ? {x: x + 3, y: pixelOf(value) - 4, text, align: "start"} : {x, y: high - 4, text});
    });
  });
  return {paths, labels};
}

function extrasPlugin(chart) {
  return {
    id: "extras",
    afterDatasetsDraw(drawn) {
      const {ctx} = drawn;
      const {paths, labels} = extrasOf(chart, drawn, Chart.defaults.color);
      ctx.save();
      for (const {d, colour, dash, opacity = 1} of paths) {
        Object.assign(ctx, {strokeStyle: colour, lineWidth: 1, globalAlpha: opacity}).setLineDash(dash);
        ctx.stroke(new Path2D(d));
      }
      Object.assign(ctx, {
        fillStyle: Chart.defaults.color,
        globalAlpha: 1,
        textBaseline: "alphabetic",
        font: `${FONT_SIZE - 2}px ${FONT}`,
      });
      for (const {x, y, text, align = "center"} of labels)
        Object.assign(ctx, {textAlign: align}).fillText(text, x, y);
      ctx.restore();
    },
  };
}

function drawChart(canvas, chart, options = {}) {
  const bars = chart.kind === "bars";
  const names = new Map(chart.x.names);
  const pointOf = ({dataset, dataIndex}) => dataset.points[dataIndex];
  const callbacks = {
    title: ([item]) => item && (names.get(pointOf(item).x) ?? number(pointOf(item).x)),
    label(item) {
      const {y, error} = pointOf(item);
      return y === null ? "" : `${item.dataset.label} ${number(y)}${error ? ` \u00b1 ${number(error)}` : ""}`;
    },
  };
  return new Chart(canvas, {
    type: bars ? "bar" : "line",
    data: {
      labels: bars ? barNames(chart).rows : undefined,
      datasets: chart.lines.map((line, index) => datasetFor(chart, line, index)),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      layout: {padding: {top: 6, right: 10}},
      interaction: {mode: "nearest", intersect: false},
      scales: scalesFor(chart),
      plugins: {legend: {display: false}, tooltip: {callbacks}},
      ...options,
    },
    plugins: [extrasPlugin(chart)],
  });
}
