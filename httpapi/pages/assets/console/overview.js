// The first screen: the strategy, the live charts and the audit.
import { el } from "../common/dom.js";
import { auditPanel } from "./audit.js";
import { livePanel } from "./live.js";
import { panel } from "./parts.js";
import { rushPanel } from "./rush.js";
import { t } from "./words.js";

export function overviewScreen(status) {
  const live = livePanel(status);
  const audit = auditPanel();
  const strategy = panel({ title: t("Strategy") },
    el("p", { class: "strategy" },
      el("b", {}, status.strategy),
      status.safe ? el("span", { class: "badge good" }, t("Safe")) : el("span", { class: "badge bad" }, t("Unsafe"))),
    el("p", { class: "guarantee", lang: "en" }, status.guarantee),
    el("small", {}, t("Version {version}", status)));
  if (status.demo) audit.run(); // A real shop's audit reads every order, so there it waits to be asked.
  return {
    nodes: [el("div", { class: "pair" }, strategy, status.demo && rushPanel(audit.run)), live.node, audit.node],
    open: live.draw,
  };
}
