// The quantity, the button and the result under one goods.
import { stateLabel } from "../common/badge.js";
import { el, notice, restoreFocus, setText } from "../common/dom.js";
import { buy, undecidedAttempt } from "./buy.js";
import { buyerName } from "./buyer.js";
import { syncClock } from "./clock.js";
import { registration } from "./registration.js";
import { describe } from "./results.js";
import { t } from "./words.js";

const steps = {
  registering: t("Registering…"),
  verifying: t("Checking your browser…"),
  buying: t("Placing your order…"),
  retrying: t("Busy, trying again…"),
  queued: t("In the queue…"),
};

/** onAnswer(order) runs after each purchase; the order is absent after a refusal. */
export function buyControls(onAnswer) {
  const quantity = el("input", { type: "number", min: 1, value: 1, required: true, "aria-label": t("Quantity") });
  // A fast server answers between the two clicks of a double click, so the second is dropped here.
  const button = el("button", { class: "primary", onclick: (event) => event.detail > 1 && event.preventDefault() });
  const result = notice();
  const signUp = registration();
  let goods, state, step;

  /** Returns the button's label, and its action unless it is disabled. */
  function offer() {
    if (step) return [steps[step]];
    if (!buyerName()) return [state === "open" ? t("Sign in to buy") : stateLabel(state)];
    if (undecidedAttempt(goods)) return [t("Try again"), purchase];
    if (["upcoming", "paused"].includes(state) && goods.requireRegistration) {
      return signUp.isRegistered(goods) ? [t("Registered")] : [t("Register"), register];
    }
    if (state === "upcoming") return [t("Not started yet")];
    return state === "open" ? [t("Buy now"), purchase] : [stateLabel(state)];
  }

  function draw() {
    const [label, action] = offer();
    setText(button, label);
    button.disabled = !action;
    quantity.hidden = goods.limitPerUser === 1 || state !== "open" || Boolean(undecidedAttempt(goods) && !step);
    quantity.disabled = quantity.hidden || button.disabled;
    quantity.max = goods.limitPerUser || "";
  }

  function onStep(name) {
    step = name;
    draw();
  }

  async function purchase() {
    const outcome = await buy(goods, quantity.hidden ? 1 : quantity.valueAsNumber, onStep);
    if (outcome.code === "not_started") syncClock();
    onAnswer(outcome.order);
    return outcome;
  }

  function register() {
    onStep("registering");
    return signUp.register(goods);
  }

  async function onsubmit(event) {
    event.preventDefault();
    const [, action] = offer();
    if (!action) return;
    result.clear();
    try {
      result.show(...describe(await action()));
    } finally {
      onStep(undefined);
      restoreFocus(button);
    }
  }

  function update(latest, latestState) {
    if (latestState === "open" && state !== "open") result.clear(); // "Sold out" or "wait" no longer holds.
    [goods, state] = [latest, latestState];
    draw();
  }

  return { node: el("form", { class: "buy", onsubmit }, el("div", {}, quantity, button), result.node), update };
}
