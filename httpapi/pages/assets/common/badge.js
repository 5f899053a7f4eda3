// The label and colour of each state that goods, orders and payments can be in.
import { el } from "./dom.js";
import { t } from "./words.js";

const states = {
  upcoming: [t("Upcoming"), "info"],
  open: [t("On sale"), "good"],
  paused: [t("Paused"), "warn"],
  sold_out: [t("Sold out"), "plain"],
  ended: [t("Ended"), "plain"],
  queued: [t("Queued"), "info"],
  rejected: [t("Rejected"), "bad"],
  unpaid: [t("Unpaid"), "warn"],
  paid: [t("Paid"), "good"],
  cancelled: [t("Cancelled"), "plain"],
  expired: [t("Expired"), "plain"],
  applied: [t("Applied"), "good"],
  refund_required: [t("Refund due"), "bad"],
  refunded: [t("Refunded"), "plain"],
};

export const stateLabel = (state) => states[state]?.[0] ?? state;

export function badge(state) {
  return el("span", { class: `badge ${states[state]?.[1] ?? "plain"}` }, stateLabel(state));
}
