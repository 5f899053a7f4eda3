// Turns successive scrapes of /metrics into rates and percentiles.
import { admin } from "./admin.js";

export const WINDOW_SECONDS = 120;

/** Returns the samples of Prometheus text as a function from a name to its [{labels, value}]. */
function parse(text) {
  const samples = {};
  for (const [, name, labelText = "", value] of text.matchAll(/^(seckill_\w+)(?:\{(.*)\})? (\S+)/gm)) {
    const labels = Object.fromEntries([...labelText.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map((match) => match.slice(1)));
    (samples[name] ??= []).push({ labels, value: Number(value) });
  }
  return (name) => samples[name] ?? [];
}

function readScrape(text) {
  const samples = parse(text);
  const single = (name) => samples(name)[0]?.value;
  const byLabel = (name, label) => new Map(samples(name).map(({ labels, value }) => [labels[label], value]));
  return {
    at: Date.now(),
    node: samples("seckill_node_info")[0]?.labels.node,
    answers: byLabel("seckill_answers_total", "code"),
    latency: byLabel("seckill_answer_seconds_bucket", "le"),
    stock: byLabel("seckill_stock_available", "goods"),
    waiting: single("seckill_waiting"),
    backlog: single("seckill_queue_backlog"),
    oldestSeconds: single("seckill_queue_oldest_seconds"),
  };
}

/** A counter that fell belongs to a node that restarted, and has counted from zero since. */
function growth(before, after) {
  return [...after].map(([label, value]) => [label, value - (value >= before.get(label) ? before.get(label) : 0)]);
}

/** Interpolates within the cumulative buckets, as Prometheus does. Gives milliseconds, or nothing without requests. */
function percentile(buckets, fraction) {
  const rank = fraction * buckets.at(-1)?.[1];
  if (!rank) return undefined;
  let [lower, below] = [0, 0];
  for (const [bound, count] of buckets) {
    if (bound === "+Inf") break;
    if (count >= rank) return 1000 * (lower + ((bound - lower) * (rank - below)) / (count - below));
    [lower, below] = [Number(bound), count];
  }
  return 1000 * lower;
}

function pointBetween(before, after) {
  const seconds = (after.at - before.at) / 1000;
  const buckets = growth(before.latency, after.latency);
  return {
    ...after,
    perSecond: growth(before.answers, after.answers).map(([code, count]) => [code, count / seconds]),
    p50: percentile(buckets, 0.5),
    p99: percentile(buckets, 0.99),
  };
}

/**
 * Keeps the recent points of each node apart: behind a load balancer each scrape may reach
 * another node, and the difference between two nodes' counters would mean nothing.
 */
export function nodeHistories() {
  const nodes = new Map();

  async function scrape() {
    const answer = await admin("GET", "metrics");
    if (!answer.ok) return answer;
    const latest = readScrape(await answer.file.text());
    const isRecent = ({ at }) => latest.at - at <= WINDOW_SECONDS * 1000;
    const known = nodes.get(latest.node);
    const points = known && isRecent(known.latest) ? [...known.points, pointBetween(known.latest, latest)] : [];
    nodes.set(latest.node, { latest, points: points.filter(isRecent) });
    for (const [name, node] of nodes) {
      if (!isRecent(node.latest)) nodes.delete(name);
    }
    return answer;
  }

  return { nodes, scrape };
}
