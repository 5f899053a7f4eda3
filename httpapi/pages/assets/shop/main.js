// Puts the shop page together and keeps it fresh.
import { call } from "../common/api.js";
import { el, keyedList, notice, setChildren, setText } from "../common/dom.js";
import { timeOfDay } from "../common/format.js";
import { languageSwitch } from "../common/language.js";
import { pager } from "../common/pager.js";
import { pause, poll } from "../common/timing.js";
import { buyerName, chooseName, trustNames } from "./buyer.js";
import { serverNow, syncClock } from "./clock.js";
import { goodsCard } from "./goods-card.js";
import { myOrders } from "./my-orders.js";
import { t } from "./words.js";

const main = document.querySelector("main");
const problem = notice();

/** Waits for the two facts that nothing can be drawn without: who may buy, and the time. */
async function connect() {
  for (;;) {
    const [info, time] = await Promise.all([call("GET", "seckill/info"), syncClock()]);
    if (info.ok && time.ok) return info.data;
    problem.show(t("The shop cannot be reached. This page keeps trying."), "warn");
    await pause(Math.max(2, info.retryAfter, time.retryAfter));
  }
}

function goodsShelf(onOrder) {
  const grid = el("div", { class: "shelf" });
  const empty = el("p", { class: "card empty", hidden: true }, t("Nothing is on sale yet. New items appear here by themselves."));
  const showCards = keyedList(grid, (goods) => goodsCard(goods, (order) => {
    if (order) onOrder(order);
    pages.refresh();
  }));
  let goods = [];
  // No credentials go with this request, so a CDN can answer it.
  const pages = pager(24, (query) => call("GET", "seckill/goods", { query }), (answer) => {
    if (!answer.ok) return problem.show(t("The shop cannot be reached. This page keeps trying."), "warn");
    problem.clear();
    goods = answer.data ?? [];
    empty.hidden = goods.length > 0;
    showCards(goods);
  });
  return { nodes: [grid, empty, pages.node], refresh: pages.refresh, draw: () => showCards(goods) };
}

function namePicker() {
  const input = el("input", { value: buyerName(), required: true, maxlength: 40, autocomplete: "off", onchange: rename });
  function rename() {
    if (!input.value.trim()) return void (input.value = buyerName());
    chooseName(input.value.trim());
    location.reload(); // Nothing of the previous buyer stays on the page.
  }
  return el("label", { class: "name" }, el("small", {}, t("Your name")), input);
}

function hero(clock, signedIn) {
  const toOrders = signedIn && el("a", { href: "#orders" }, t("My orders"));
  return el("section", { class: "hero" },
    el("div", {},
      el("h1", {}, t("Limited stock. Be quick.")),
      el("p", {}, t("Win it first, pay afterwards. Unpaid orders go back on sale."), " ", toOrders)),
    el("div", { class: "clock" }, el("span", {}, t("Shop time")), clock));
}

async function start() {
  document.title = document.querySelector("#title").textContent = t("Flash sale");
  setChildren(main, problem.node);
  const { auth, demo } = await connect();
  problem.clear();
  if (auth === "trust") trustNames();
  const signedIn = Boolean(buyerName());
  const who = auth === "trust" ? namePicker() : signedIn && el("bdi", { class: "buyer" }, buyerName());
  setChildren(document.querySelector("#account"), who, languageSwitch());

  const clock = el("b", { role: "timer" });
  const shelf = goodsShelf((order) => orders.put(order));
  const orders = myOrders({ demo, onStockChange: shelf.refresh });
  const signIn = el("p", { class: "notice info" }, t("To buy, sign in at the shop and follow its link to this page."));
  setChildren(main, hero(clock, signedIn), problem.node, !signedIn && signIn, shelf.nodes, signedIn && orders.node);

  const draw = () => {
    setText(clock, timeOfDay(serverNow()));
    shelf.draw();
    orders.draw();
  };
  draw();
  setInterval(draw, 100);
  poll(2, shelf.refresh);
  // A sleeping device stops the page's timer, so the clock is set again on every return.
  document.addEventListener("visibilitychange", () => document.hidden || syncClock());
  if (!signedIn) return;
  await orders.refresh();
  await pause(5);
  poll(5, async () => orders.mayChange() && orders.refresh());
}

start();
