// The live figures and charts of one node.
import { el, notice, setChildren } from "../common/dom.js";
import { poll } from "../common/timing.js";
import { chart, figure } from "./chart.js";
import { field } from "./fields.js";
import { nodeHistories } from "./metrics.js";
import { panel } from "./parts.js";
import { t } from "./words.js";

const outcomes = [
  { label: t("Ordered or queued"), colour: "green", codes: ["ordered", "queued"] },
  { label: t("Sold out"), colour: "blue", codes: ["sold_out", "insufficient_stock"] },
  { label: t("Other refusals"), colour: "violet" },
  { label: t("Held back"), colour: "amber", codes: ["rate_limited", "busy"] },
  { label: t("Failed"), colour: "red", codes: ["unavailable"] },
];
const outcomeOf = (code) => outcomes.find(({ codes }) => codes?.includes(code)) ?? outcomes.find(({ codes }) => !codes);
const sum = (counts) => counts.reduce((total, [, count]) => total + count, 0);
const countOf = (outcome, counts) => sum([...counts].filter(([code]) => outcomeOf(code) === outcome));

const answerSeries = outcomes.map((outcome) => ({ ...outcome, valueAt: (point) => countOf(outcome, point.perSecond) }));
const latencySeries = [
  { label: "p50", colour: "blue", valueAt: (point) => point.p50 },
  { label: "p99", colour: "amber", valueAt: (point) => point.p99 },
];

/** There may be thousands of goods, so the chart follows the five whose stock moved last, or the first five while none does. */
function stockSeries(points) {
  const changedAt = new Map();
  points.slice(1).forEach(({ stock, at }, index) => stock.forEach((left, id) => {
    if (left !== points[index].stock.get(id)) changedAt.set(id, at);
  }));
  const candidates = changedAt.size > 0 ? [...changedAt].sort(([, a], [, b]) => b - a) : [...(points[0]?.stock ?? [])];
  const ids = candidates.slice(0, outcomes.length).map(([id]) => id).sort();
  return ids.map((id, index) => ({ label: `#${id}`, colour: outcomes[index].colour, valueAt: (point) => point.stock.get(id) }));
}

function tiles({ latest, points }, hasQueue) {
  const now = points.at(-1);
  return [
    [t("Answers a second"), now && sum(now.perSecond)],
    [t("Answers since start"), latest && sum([...latest.answers])],
    [t("Ordered or queued"), latest && countOf(outcomes[0], latest.answers)],
    [t("Buyers in line"), latest?.waiting],
    hasQueue && [t("Queue backlog"), latest?.backlog],
    hasQueue && [t("Oldest queued, seconds"), latest?.oldestSeconds],
  ].filter(Boolean).map(([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, figure(value))));
}

export function livePanel(status) {
  const { nodes, scrape } = nodeHistories();
  const picker = el("select", { name: "node", onchange: draw });
  const figures = el("dl", { class: "tiles" });
  const problem = notice();
  const [answers, latency, stock] = [chart(t("Answers a second")), chart(t("Time to answer, ms")), chart(t("Stock left"))];

  function listNodes() {
    for (const option of [...picker.options]) {
      if (!nodes.has(option.value)) option.remove();
    }
    for (const name of nodes.keys()) {
      if (![...picker.options].some(({ value }) => value === name)) picker.append(el("option", { value: name }, name));
    }
  }

  function draw() {
    const history = nodes.get(picker.value) ?? { points: [] };
    setChildren(figures, tiles(history, status.queue));
    answers.draw(history.points, answerSeries);
    latency.draw(history.points, latencySeries);
    stock.draw(history.points, stockSeries(history.points));
  }

  poll(1, async () => {
    const answer = await scrape();
    problem.show(answer.ok ? "" : answer.message);
    listNodes();
    draw();
  });
  addEventListener("resize", draw);

  const node = panel(
    { title: t("Live"), hint: t("Buy requests that reached this one node. Stock is shared by all nodes."), actions: field(t("Node"), picker) },
    problem.node, figures, el("div", { class: "charts" }, answers.node, latency.node, stock.node));
  return { node, draw };
}
