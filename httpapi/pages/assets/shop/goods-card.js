// One goods: its picture, price, stock and countdown.
import { badge } from "../common/badge.js";
import { el, setChildren, setText } from "../common/dom.js";
import { countdown, money, number } from "../common/format.js";
import { buyControls } from "./buy-controls.js";
import { serverNow } from "./clock.js";
import { t } from "./words.js";

const placeholder = new URL("../placeholder.svg", import.meta.url).href;

export function goodsCard({ id }, onAnswer) {
  const picture = el("img", { alt: "", loading: "lazy", onerror: () => picture.src !== placeholder && (picture.src = placeholder) });
  const [status, timerLabel, timer] = [el("span"), el("small"), el("b", { role: "timer" })];
  const [name, terms, price] = [el("h2"), el("small"), el("p", { class: "price" })];
  const [stockLeft, stockBar] = [el("small"), el("progress", { "aria-hidden": "true" })];
  const controls = buyControls(onAnswer);
  const node = el("article", { class: "card goods", "data-id": id },
    el("div", { class: "picture" }, picture),
    el("div", { class: "about" },
      el("div", { class: "timing" }, status, el("span", {}, timerLabel, " ", timer)),
      name, terms,
      el("div", { class: "offer" }, price, stockLeft), stockBar),
    controls.node);
  let shown;

  function update(goods) {
    if (goods !== shown) showFacts(goods);
    const state = stateAt(goods, serverNow());
    if (node.dataset.state !== state) setChildren(status, badge(state));
    node.dataset.state = state;
    const [label, until] = { upcoming: [t("Starts in"), goods.startsAt], open: [t("Ends in"), goods.endsAt] }[state] ?? [];
    setText(timerLabel, until ? label : "");
    setText(timer, until ? countdown(Date.parse(until) - serverNow()) : "");
    controls.update(goods, state);
  }

  function showFacts(goods) {
    if (!shown || goods.picture !== shown.picture) picture.src = goods.picture || placeholder;
    setText(name, goods.name);
    setText(terms, termsOf(goods));
    setText(price, Number(goods.price) === 0 ? t("Free") : money(goods.price, goods.currency));
    setText(stockLeft, t("{available} of {total} left", { available: number(goods.available), total: number(goods.total) }));
    stockBar.value = goods.total > 0 ? goods.available / goods.total : 0;
    shown = goods;
  }

  return { node, update };
}

/** The server's `state` may be seconds old, so the opening and the end are read off the clock. */
function stateAt(goods, now) {
  if (now >= Date.parse(goods.endsAt)) return "ended";
  if (now < Date.parse(goods.startsAt)) return "upcoming";
  if (goods.paused) return "paused";
  return goods.available > 0 ? "open" : "sold_out";
}

function termsOf({ limitPerUser: limit, limitPeriod, requireRegistration }) {
  const perBuyer = limitPeriod === "day" ? t("{limit} per buyer a day", { limit }) : t("{limit} per buyer", { limit });
  return [limit > 0 ? perBuyer : t("No purchase limit"), requireRegistration && t("Registered buyers only")].filter(Boolean).join(" · ");
}
