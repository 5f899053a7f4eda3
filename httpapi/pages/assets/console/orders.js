// The orders screen: search, export, record a payment, cancel.
import { badge, stateLabel } from "../common/badge.js";
import { askInDialog } from "../common/dialog.js";
import { actionButton, el } from "../common/dom.js";
import { moment, money } from "../common/format.js";
import { admin, downloadCSV } from "./admin.js";
import { field, readFields, select } from "./fields.js";
import { pagedTable, panel, rowButton, twoLines } from "./parts.js";
import { t } from "./words.js";

const statuses = ["unpaid", "paid", "cancelled", "expired", "rejected"];

export function ordersScreen() {
  let filter = {};
  let orderId = "";
  const list = pagedTable({
    fetchPage: (page) => (orderId ? findOrder(orderId) : admin("GET", "admin/orders", { query: { ...filter, ...page, sort: "newest" } })),
    emptyText: t("No orders match. Clear the search, or wait for the first buyer."),
    columns: [
      [t("Order"), (order) => twoLines(el("code", {}, order.id), moment(order.createdAt))],
      [t("Goods"), (order) => twoLines([el("bdi", {}, order.goodsName), ` × ${order.quantity}`], el("code", {}, order.goodsId))],
      [t("Buyer"), (order) => order.userId],
      [t("Amount"), (order) => order.amount && money(order.amount, order.currency)],
      [t("Status"), (order) => twoLines(badge(order.status), order.reason ?? order.reference)],
      ["", (order) => [
        order.status === "unpaid" && rowButton(t("Record payment"), async () => list.report(await pay(order), t("Order {id} is paid.", order))),
        ["unpaid", "paid"].includes(order.status) && rowButton(t("Cancel"), async () => list.report(await cancel(order), t("Order {id} is cancelled.", order))),
      ]],
    ],
  });

  function onsubmit(event) {
    event.preventDefault();
    ({ orderId, ...filter } = readFields(event.target));
    exportAll.hidden = Boolean(orderId); // an export takes only the other filters
    list.restart();
  }

  const search = el("form", { class: "search", role: "search", onsubmit },
    field(t("Order ID"), el("input", { name: "orderId" })),
    field(t("Goods ID"), el("input", { name: "goodsId" })),
    field(t("Buyer"), el("input", { name: "userId" })),
    field(t("Status"), select({ name: "status" }, [["", t("All but rejected")], ...statuses.map((status) => [status, stateLabel(status)])])),
    el("button", {}, t("Search")));
  const exportAll = actionButton(t("Export CSV"), async () => list.report(await downloadCSV("admin/orders", filter, "orders.csv"), t("Exported.")));
  // This list is not polled: new orders would move the rows while the operator aims at one.
  return { nodes: panel({ title: t("Orders"), actions: exportAll }, search, list.nodes), open: list.refresh };
}

async function findOrder(id) {
  const answer = await admin("GET", `admin/orders/${encodeURIComponent(id)}`);
  return answer.ok ? { ...answer, data: [answer.data] } : answer;
}

function pay(order) {
  return askInDialog({
    title: t("Record a payment for order {id}", order),
    body: [
      field(t("Reference"), el("input", { name: "reference", required: true, autocomplete: "off" }), t("The payment provider's number for it.")),
      field(t("Amount"), el("input", { name: "amount", required: true, inputmode: "decimal", value: order.amount }), t("Any other amount than the order's is listed for refund. To correct one, use a new reference.")),
    ],
    confirm: t("Record payment"),
    submit: (form) => admin("POST", `admin/orders/${order.id}/pay`, { json: readFields(form) }),
  });
}

function cancel(order) {
  return askInDialog({
    title: t("Cancel order {id}?", order),
    body: el("p", {}, t("Its units go back on sale. If it is paid, the payment is listed under Refunds.")),
    confirm: t("Cancel order"),
    submit: () => admin("POST", `admin/orders/${order.id}/cancel`),
  });
}
