// The deliveries screen: webhooks that failed, and queue messages that were set aside.
import { el } from "../common/dom.js";
import { moment } from "../common/format.js";
import { admin, listOf } from "./admin.js";
import { pagedTable, panel, rowButton, twoLines } from "./parts.js";
import { t } from "./words.js";

export function deliveriesScreen(status) {
  const failures = pagedTable({
    fetchPage: listOf("admin/webhooks/failures"),
    keyOf: (failure) => failure.eventId,
    emptyText: status.webhook ? t("No webhook is failing.") : t("Webhooks are off. Start the server with --webhook-url to send events to your shop."),
    columns: [
      [t("Event"), (failure) => twoLines(failure.type, el("code", {}, failure.eventId))],
      [t("Attempts"), (failure) => failure.attempts],
      [t("Last error"), (failure) => failure.lastError],
      [t("Next attempt"), (failure) => (failure.nextAttemptAt ? moment(failure.nextAttemptAt) : el("span", { class: "badge bad" }, t("Given up")))],
      ["", ({ eventId }) => rowButton(t("Send again"), async () =>
        failures.report(await admin("POST", `admin/webhooks/failures/${eventId}/replay`), t("Event {eventId} will be sent again.", { eventId })))],
    ],
  });
  const setAside = pagedTable({
    fetchPage: listOf("admin/queue/set-aside"),
    emptyText: status.queue ? t("No message has been set aside.") : t("This strategy uses no queue."),
    columns: [
      [t("Time"), (message) => moment(message.createdAt)],
      [t("Order"), (message) => el("code", {}, message.orderId)],
      [t("Reason"), (message) => message.reason],
      [t("Message"), (message) => el("code", {}, message.body)],
    ],
  });
  const refresh = () => Promise.all([failures.refresh(), setAside.refresh()]);
  return {
    nodes: [
      panel({ title: t("Failed webhooks"), hint: t("Each is retried by itself until it is given up. Send it again once the receiver works.") }, failures.nodes),
      panel({ title: t("Set-aside messages"), hint: t("Queue messages that could never become an order. They block nothing.") }, setAside.nodes),
    ],
    open: refresh,
    refresh,
  };
}
