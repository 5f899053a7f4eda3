// The audit: do the books balance?
import { actionButton, el, notice } from "../common/dom.js";
import { number, timeOfDay } from "../common/format.js";
import { admin } from "./admin.js";
import { figure } from "./chart.js";
import { panel, table } from "./parts.js";
import { t } from "./words.js";

const MAX_ROWS = 20;

export function auditPanel() {
  const verdict = notice();
  const rows = table([
    [t("Goods"), (goods) => el("code", {}, goods.id)],
    [t("Total"), (goods) => number(goods.total)],
    [t("Available"), (goods) => number(goods.available)],
    [t("Unpaid"), (goods) => number(goods.unpaid)],
    [t("Paid"), (goods) => number(goods.paid)],
    [t("Over the limit"), (goods) => number(goods.overLimit)],
    [t("Cache drift"), (goods) => figure(goods.cacheDrift)],
    [t("Verdict"), (goods) => el("span", { class: `badge ${goods.ok ? "good" : "bad"}` }, goods.ok ? t("Balanced") : t("Wrong"))],
  ]);

  const details = el("details", { hidden: true }, el("summary", {}, t("Figures, the wrong ones first")), rows.node);

  async function run() {
    const answer = await admin("GET", "admin/audit", { timeoutSeconds: 300 });
    const goods = answer.data?.goods ?? [];
    const wrong = goods.filter(({ ok }) => !ok);
    const facts = { time: timeOfDay(Date.now()), count: number(goods.length), wrong: number(wrong.length) };
    rows.show([...wrong, ...goods.filter(({ ok }) => ok)].slice(0, MAX_ROWS));
    details.hidden = goods.length === 0;
    details.open ||= wrong.length > 0;
    if (!answer.ok) verdict.show(answer.message);
    else if (answer.data.ok) verdict.show(t("The books balance at {time}. Goods checked: {count}.", facts), "good");
    else verdict.show(t("The books do not balance at {time} for {wrong} of {count} goods. Pause them. If only the cache has drifted, run seckill audit --repair with the server's --db and --redis.", facts));
  }

  const node = panel({
    title: t("Audit"),
    hint: t("Checks that total = available + unpaid + paid, and that no buyer is over the limit."),
    actions: actionButton(t("Run the audit"), run),
  }, verdict.node, details);
  return { node, run };
}
