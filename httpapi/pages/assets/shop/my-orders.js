// The buyer's orders, with the time left to pay.
import { badge } from "../common/badge.js";
import { askInDialog } from "../common/dialog.js";
import { actionButton, el, keyedList, notice, setChildren, setText } from "../common/dom.js";
import { countdown, moment, money } from "../common/format.js";
import { pager } from "../common/pager.js";
import { callAsBuyer } from "./buyer.js";
import { serverNow } from "./clock.js";
import { describe } from "./results.js";
import { t } from "./words.js";

export function myOrders({ demo, onStockChange }) {
  const list = el("ul");
  const empty = el("p", { class: "empty", hidden: true }, t("No orders yet. Whatever you win appears here."));
  const problem = notice();
  const showRows = keyedList(list, (order) => orderRow(order, { onCancel: cancel, onPay: demo && pay }));
  let orders = [];
  let failed = false;

  const pages = pager(10, (query) => callAsBuyer("GET", "seckill/orders", { query }), (answer) => {
    failed = !answer.ok;
    if (answer.ok) orders = answer.data ?? [];
    if (answer.ok) problem.clear();
    else if (answer.status === 503) problem.show(t("The full list is unavailable during the rush. Your orders are safe."), "info");
    else problem.show(...describe(answer));
    draw();
  });

  function draw() {
    showRows(orders);
    empty.hidden = failed || orders.length > 0;
  }

  /** Shows an order from an answer, since the list itself may be switched off in a rush. */
  function put(order) {
    const known = orders.some(({ id }) => id === order.id);
    orders = known ? orders.map((old) => (old.id === order.id ? order : old)) : [order, ...orders];
    draw();
    pages.refresh(); // Overtakes a list that was asked for before this order changed.
  }

  async function cancel(order) {
    const answer = await askInDialog({
      title: t("Cancel this order?"),
      body: el("p", {}, t("{name} goes back on sale, and someone else may get it.", { name: order.goodsName })),
      confirm: t("Cancel order"),
      submit: () => callAsBuyer("POST", `seckill/orders/${order.id}/cancel`),
    });
    if (!answer) return;
    put(answer.data);
    onStockChange();
  }

  // A real shop sends the buyer to its checkout here, and its back end reports the payment.
  async function pay(order) {
    const answer = await callAsBuyer("POST", `demo/orders/${order.id}/pay`);
    if (answer.ok) put(answer.data);
    else problem.show(...describe(answer));
  }

  return {
    node: el("section", { class: "card orders", id: "orders" }, el("h2", {}, t("My orders")), problem.node, list, empty, pages.node),
    draw,
    put,
    refresh: pages.refresh,
    mayChange: () => failed || orders.some(({ status }) => status === "unpaid"),
  };
}

function orderRow(order, { onCancel, onPay }) {
  const [status, timeLeft] = [el("span"), el("small", { role: "timer" })];
  const actions = el("div", { class: "actions" },
    actionButton(t("Cancel"), () => onCancel(order)),
    onPay && actionButton(t("Simulate payment"), () => onPay(order), { class: "primary" }));
  const node = el("li", {},
    el("div", { class: "what" },
      el("b", {}, el("bdi", {}, order.goodsName), `\u00a0×\u00a0${order.quantity}`),
      el("small", {}, `${t("Order {id}", order)} · ${moment(order.createdAt)}`)),
    el("b", {}, money(order.amount, order.currency)),
    el("div", { class: "state" }, status, timeLeft),
    actions);

  function update(latest) {
    if (node.dataset.status !== latest.status) setChildren(status, badge(latest.status));
    node.dataset.status = latest.status;
    actions.hidden = latest.status !== "unpaid";
    setText(timeLeft, latest.status === "unpaid" && latest.payBy ? timeToPay(latest) : "");
  }
  return { node, update };
}

function timeToPay({ payBy }) {
  const left = Date.parse(payBy) - serverNow();
  return left > 0 ? t("Pay within {time}", { time: countdown(left) }) : t("The time to pay is over");
}
