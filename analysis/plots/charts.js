// Draws the charts that the page holds as data. Their text goes onto a canvas or into text nodes, never into markup.
(() => {
  "use strict";

  // Okabe and Ito's colours, which most colour-blind readers can tell apart.
  const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31", "#888888"];
  const DASHES = [[], [6, 3], [2, 2]];
  const number = (value) => value.toLocaleString("en", {maximumSignificantDigits: 4});

  const errorBars = {
    id: "errorBars",
    afterDatasetsDraw(chart) {
      const {ctx, scales: {y}} = chart;
      chart.data.datasets.forEach((dataset, index) => {
        if (!chart.isDatasetVisible(index)) return;
        ctx.save();
        ctx.strokeStyle = chart.config.type === "bar" ? Chart.defaults.color : dataset.borderColor;
        dataset.data.forEach((point, at) => {
          if (!point.error) return;
          const {x} = chart.getDatasetMeta(index).data[at];
          const ends = [Math.max(point.y - point.error, y.min), Math.min(point.y + point.error, y.max)];
          const [low, high] = ends.map((value) => y.getPixelForValue(value));
          ctx.stroke(new Path2D(`M${x - 4} ${low}h8M${x} ${low}V${high}M${x - 4} ${high}h8`));
        });
        ctx.restore();
      });
    },
  };

  // Chart.js would label every tenth of a decade.
  function logarithmicTicks(scale) {
    const multiples = scale.max / scale.min > 1000 ? [1] : [1, 2, 5];
    scale.ticks = scale.ticks.filter(({value}) => multiples.includes(Number(value.toExponential(3).split("e")[0])));
  }

  function scaleFor(axis) {
    const scale = {type: axis.log ? "logarithmic" : "linear", title: {display: true, text: axis.label}};
    const names = new Map(axis.ticks);
    scale.ticks = {callback: (value) => names.get(value) ?? number(value)};
    if (names.size > 0) {
      scale.afterBuildTicks = (built) => (built.ticks = [...names.keys()].map((value) => ({value})));
      Object.assign(scale, {min: Math.min(...names.keys()), max: Math.max(...names.keys())});
    } else if (axis.log) {
      scale.afterBuildTicks = logarithmicTicks;
    }
    return scale;
  }

  function datasetFor(chart, line, index) {
    const colour = COLOURS[index % COLOURS.length];
    const place = chart.kind === "bars" ? (x) => chart.x.ticks[x][1] : (x) => x;
    return {
      label: line.name,
      data: line.points.map(([x, y, error]) => ({x: place(x), y, error})),
      borderColor: colour,
      backgroundColor: colour,
      borderWidth: 1.5,
      borderDash: DASHES[Math.floor(index / COLOURS.length) % DASHES.length],
      pointRadius: chart.kind === "marked" ? 2.5 : 0,
      maxBarThickness: 60,
    };
  }

  function draw(chart) {
    const canvas = document.createElement("canvas");
    canvas.setAttribute("role", "img");
    canvas.setAttribute("aria-label", `${chart.title}: ${chart.y.label} against ${chart.x.label}`);
    const figure = document.createElement("figure");
    // At worst the legend has a row for each line.
    const height = 300 + 22 * Math.max(0, chart.lines.length - 2);
    figure.style.cssText = `position: relative; height: ${height}px; min-width: 0; margin: 0`;
    figure.append(canvas);
    document.getElementById("charts").append(figure);

    const bars = chart.kind === "bars";
    const tops = chart.lines.flatMap((line) => line.points.map(([, y, error]) => y + error));
    const y = {...scaleFor(chart.y), beginAtZero: !chart.y.log, suggestedMax: tops.reduce((a, b) => Math.max(a, b), 0)};
    const x = bars ? {title: {display: true, text: chart.x.label}} : scaleFor(chart.x);
    const describe = ({dataset, raw}) =>
      `${dataset.label} ${number(raw.y)}${raw.error ? ` \u00b1 ${number(raw.error)}` : ""}`;
    new Chart(canvas, {
      type: bars ? "bar" : "line",
      data: {
        labels: bars ? chart.x.ticks.map(([, text]) => text) : undefined,
        datasets: chart.lines.map((line, index) => datasetFor(chart, line, index)),
      },
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: {mode: "nearest", intersect: false},
        scales: {x, y},
        plugins: {
          title: {display: true, text: chart.title},
          legend: {display: chart.lines.some((line) => line.name), position: "bottom", labels: {boxWidth: 12}},
          tooltip: {callbacks: {label: describe}},
        },
      },
      plugins: [errorBars],
    });
  }

  const grid = document.getElementById("charts");
  grid.style.cssText = "display: grid; grid-template-columns: repeat(auto-fill, minmax(min(400px, 100%), 1fr)); gap: 16px";
  grid.closest("[hidden]")?.removeAttribute("hidden");
  Chart.defaults.color = getComputedStyle(document.body).color;
  Chart.defaults.borderColor = "#8883";
  JSON.parse(document.getElementById("chart-data").textContent).forEach(draw);
})();
