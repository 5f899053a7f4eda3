// What a buyer reads for each answer, and what to do about it.
import { t } from "./words.js";

const busy = [t("The shop is very busy. Please try again in a moment."), "warn"];
const notPlaced = [t("Your order could not be placed, and nothing is owed. Please try again."), "bad"];

const results = {
  ordered: [t("It's yours! Your order is under My orders."), "good"],
  registered: [t("You are registered. Come back when the sale opens."), "good"],
  undecided: [t("No answer yet. Press Try again: it cannot order twice."), "warn"],
  sold_out: [t("Sold out. Unpaid orders go back on sale, so look again later."), "warn"],
  insufficient_stock: [t("Fewer are left than you asked for. Try a smaller quantity."), "warn"],
  limit_reached: [t("That would take you past the limit for one buyer. See My orders."), "warn"],
  not_started: [t("The sale has not started. Wait for the countdown."), "info"],
  ended: [t("This sale has ended."), "warn"],
  paused: [t("The sale is paused. The button returns when it resumes."), "warn"],
  pass_required: [t("The check before buying failed or ran out of time. Please try again."), "warn"],
  not_registered: [t("This sale is only for buyers who registered before it opened."), "warn"],
  goods_not_found: [t("This item is no longer offered."), "bad"],
  unauthorized: [t("Your sign-in has expired. Open this page again from the shop."), "bad"],
  forbidden: [t("This sign-in cannot buy here. Open this page again from the shop."), "bad"],
  duplicate: [t("This order was already placed. See My orders."), "info"],
  rate_limited: busy,
  busy,
  unavailable: busy,
  lost: notPlaced,
  invalid: notPlaced,
  idempotency_mismatch: notPlaced,
};

/** Returns [text, tone]. Other codes, such as invalid_request, carry a better message of their own. */
export function describe({ code, message }) {
  return results[code] ?? (message ? [message, "bad"] : notPlaced);
}
