// The demo's rush: a crowd against fresh goods, and what came of it.
import { actionButton, el, notice, setChildren } from "../common/dom.js";
import { number } from "../common/format.js";
import { admin } from "./admin.js";
import { panel } from "./parts.js";
import { t } from "./words.js";

export function rushPanel(onFinished) {
  const verdict = notice();
  const bars = el("div", { class: "bars" });

  async function rush() {
    setChildren(bars);
    verdict.show(t("The crowd is buying…"), "info");
    const answer = await admin("POST", "demo/rush", { timeoutSeconds: 120 });
    if (!answer.ok) return verdict.show(answer.message);
    const { stock, unitsOrdered } = answer.data;
    const bar = (label, value, colour) =>
      [el("span", {}, label), el("progress", { class: `series ${colour}`, value, max: Math.max(stock, unitsOrdered), "aria-hidden": "true" }), el("b", {}, number(value))];
    setChildren(bars, bar(t("Stock"), stock, "blue"), bar(t("Units ordered"), unitsOrdered, unitsOrdered === stock ? "green" : "red"));
    verdict.show(...judge(answer.data));
    onFinished();
  }

  return panel({
    title: t("Try a rush"),
    hint: [t("Sends a crowd at fresh goods. To see overselling, run"), " ", el("code", { class: "command" }, "seckill demo --strategy naive")],
    actions: actionButton(t("Start a rush"), rush, { class: "primary" }),
  }, bars, verdict.node);
}

function judge({ stock, unitsOrdered, buyers, seconds }) {
  const facts = { buyers: number(buyers), seconds: seconds.toFixed(2), units: number(Math.abs(unitsOrdered - stock)) };
  if (unitsOrdered > stock) return [t("Oversold by {units}: {buyers} buyers in {seconds} s ordered more than there was.", facts), "bad"];
  if (unitsOrdered < stock) return [t("{units} left unsold, though {buyers} buyers asked in {seconds} s.", facts), "warn"];
  return [t("Sold exactly the stock to a crowd of {buyers} in {seconds} s.", facts), "good"];
}
