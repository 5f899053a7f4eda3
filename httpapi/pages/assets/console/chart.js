// A line chart of the last two minutes. Its legend gives the latest figures as text.
import { el, setChildren, svg } from "../common/dom.js";
import { compact, number } from "../common/format.js";
import { WINDOW_SECONDS } from "./metrics.js";
import { t } from "./words.js";

const [HEIGHT, TOP, BOTTOM, LEFT, RIGHT] = [170, 10, 22, 42, 4];

/** draw(points, series) takes series as [{label, colour, valueAt(point)}]; an absent value is a gap. */
export function chart(title) {
  const plot = svg("svg", { height: HEIGHT, role: "img", "aria-label": title });
  const legend = el("ul", { class: "legend" });
  const node = el("figure", {}, el("h3", {}, title), plot, legend);

  function draw(points, series) {
    const width = node.clientWidth;
    if (width === 0) return;
    const now = Date.now();
    // The time axis starts short and grows, so that the first points are not a sliver at its end.
    const seconds = [15, 30, 60].find((span) => now - points[0]?.at <= span * 1000) ?? WINDOW_SECONDS;
    const highest = roundUp(Math.max(2, ...series.flatMap(({ valueAt }) => points.map((point) => valueAt(point) ?? 0))));
    const x = (at) => LEFT + (width - LEFT - RIGHT) * Math.max(0, 1 - (now - at) / (seconds * 1000));
    const y = (value) => TOP + (HEIGHT - TOP - BOTTOM) * (1 - Math.max(0, value) / highest);

    const grid = [0, highest / 2, highest].map((value) => [
      svg("line", { x1: LEFT, x2: width - RIGHT, y1: y(value), y2: y(value) }),
      svg("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, compact(value)),
    ]);
    const axis = [
      svg("text", { x: LEFT, y: HEIGHT - 4 }, t("{seconds} s ago", { seconds })),
      svg("text", { x: width - RIGHT, y: HEIGHT - 4, "text-anchor": "end" }, t("now")),
    ];
    const lines = series.map(({ colour, valueAt }) => svg("path", { class: `series ${colour}`, d: trace(points, valueAt, x, y) }));
    setChildren(plot, grid, axis, lines.reverse()); // The first series is drawn on top.
    setChildren(legend, series.map(({ label, colour, valueAt }) =>
      el("li", {}, el("i", { class: `series ${colour}` }), label, el("b", {}, figure(points.length ? valueAt(points.at(-1)) : undefined)))));
  }

  return { node, draw };
}

export const figure = (value) => (value === undefined ? "–" : number(value));

/** Each stretch starts with a line of no length, which the round cap draws as a dot. */
function trace(points, valueAt, x, y) {
  return points.map((point, index) => {
    if (valueAt(point) === undefined) return "";
    const place = `${x(point.at).toFixed(1)} ${y(valueAt(point)).toFixed(1)}`;
    return index > 0 && valueAt(points[index - 1]) !== undefined ? `L${place}` : `M${place}h0`;
  }).join("");
}

function roundUp(value) {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * [1, 2, 4, 6, 8, 10].find((step) => step * magnitude >= value);
}
