// The refunds screen: payments, and first those that must go back.
import { badge, stateLabel } from "../common/badge.js";
import { askInDialog } from "../common/dialog.js";
import { actionButton, el } from "../common/dom.js";
import { moment, money } from "../common/format.js";
import { admin, downloadCSV } from "./admin.js";
import { select } from "./fields.js";
import { pagedTable, panel, rowButton, twoLines } from "./parts.js";
import { t } from "./words.js";

export function paymentsScreen() {
  const options = [...["refund_required", "refunded", "applied"].map((status) => [status, stateLabel(status)]), ["", t("All payments")]];
  const status = select({ "aria-label": t("Status"), onchange: () => list.restart() }, options);
  const list = pagedTable({
    fetchPage: (page) => admin("GET", "admin/payments", { query: { ...page, status: status.value } }),
    emptyText: t("No such payments. A refund falls due when a payment is late, doubled or wrong, or a paid order is cancelled."),
    columns: [
      [t("Reference"), (payment) => twoLines(payment.reference, moment(payment.createdAt))],
      [t("Order"), (payment) => el("code", {}, payment.orderId)],
      [t("Amount"), (payment) => money(payment.amount, payment.currency)],
      [t("Status"), (payment) => twoLines(badge(payment.status), payment.refundedAt ? moment(payment.refundedAt) : payment.reason)],
      ["", (payment) => payment.status === "refund_required" &&
        rowButton(t("Mark refunded"), async () => list.report(await markRefunded(payment), t("{reference} is marked as refunded.", payment)))],
    ],
  });
  const exportAll = actionButton(t("Export CSV"), async () =>
    list.report(await downloadCSV("admin/payments", { status: status.value }, "payments.csv"), t("Exported.")));
  const hint = t("seckill moves no money. Refund at your payment provider, then mark it here.");
  return { nodes: panel({ title: t("Refunds"), hint, actions: [status, exportAll] }, list.nodes), open: list.refresh };
}

function markRefunded({ id, reference, amount, currency }) {
  return askInDialog({
    title: t("Mark refunded"),
    body: el("p", {}, t("Has {amount} gone back to the buyer for payment {reference}? This cannot be undone.", { amount: money(amount, currency), reference })),
    confirm: t("Mark refunded"),
    submit: () => admin("POST", `admin/payments/${id}/refunded`),
  });
}
