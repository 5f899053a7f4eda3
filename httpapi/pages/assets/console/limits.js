// The limits screen: rate limits and the degrade switch.
import { el, notice, setChildren, whileDisabled } from "../common/dom.js";
import { admin } from "./admin.js";
import { changes, checkbox, field, readFields } from "./fields.js";
import { panel } from "./parts.js";
import { t } from "./words.js";

export function limitsScreen() {
  const controls = el("div", { class: "limits" });
  const save = el("button", { class: "primary", hidden: true }, t("Save"));
  const outcome = notice();
  let shown;

  function show(answer) {
    if (!answer.ok) return outcome.show(answer.message);
    const limits = answer.data;
    const rate = (name, label, hint) => field(label, el("input", { name, type: "number", min: 0, step: "any", required: true, value: limits[name] }), hint);
    setChildren(controls,
      rate("userRate", t("One buyer"), t("Stops a script on one account.")),
      rate("ipRate", t("One address"), t("Offices and mobile networks share addresses.")),
      rate("rate", t("One node"), t("All buyers together.")),
      checkbox(t("Degraded mode"), { name: "degraded", checked: limits.degraded },
        t("Switches off order lists, exports and webhook delivery, to leave everything for buying.")));
    shown = readFields(controls);
    save.hidden = false;
  }

  async function onsubmit(event) {
    event.preventDefault();
    const json = changes(shown, readFields(controls));
    const answer = await whileDisabled(save, () => admin("PATCH", "admin/limits", { json }));
    outcome.show(t("Saved. Every node follows within a second."), "good");
    show(answer);
  }

  async function open() {
    outcome.clear();
    show(await admin("GET", "admin/limits"));
  }

  const form = el("form", { class: "screen", onsubmit }, controls, outcome.node, el("div", { class: "actions" }, save));
  return { nodes: panel({ title: t("Limits"), hint: t("Buy requests a second. A burst may be twice as many, and 0 is no limit.") }, form), open };
}
