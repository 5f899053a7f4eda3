// Buying, from the click to a final answer. This is the file to copy into your own storefront.
//
// 1. One attempt has one Idempotency-Key. Every retry sends it again, also after a reload, so
//    that a lost answer never becomes a second order.
// 2. 429, 5xx and a lost connection decide nothing. Wait for Retry-After and send again.
// 3. 202 means queued, not won. Poll the order until it is written or rejected.
import { isTemporary, newIdempotencyKey } from "../common/api.js";
import { pause } from "../common/timing.js";
import { callAsBuyer } from "./buyer.js";
import { solve } from "./proof-of-work.js";

const MAX_TRIES = 6;

/**
 * Resolves to {code, order}: "ordered" with the order, "undecided" when the same attempt should
 * be sent again later, or the code of a refusal. onStep hears "verifying", "buying", "retrying"
 * and "queued".
 */
export async function buy(goods, quantity, onStep) {
  const attempt = undecidedAttempt(goods) ?? { key: newIdempotencyKey(), quantity };
  const answer = await placeOrder(goods, attempt, onStep);
  if (isTemporary(answer) && undecidedAttempt(goods)) return { code: "undecided" };
  if (answer.code === "unauthorized") return answer; // The attempt waits for a fresh token.

  const result = answer.ok ? await awaitOrder(answer.data, onStep) : answer;
  if (result.code !== "undecided") sessionStorage.removeItem(slot(goods));
  return result;
}

/** Returns the attempt that was sent for these goods and has had no final answer, if any. */
export function undecidedAttempt(goods) {
  return JSON.parse(sessionStorage.getItem(slot(goods)));
}

const slot = (goods) => `seckill.attempt.${goods.id}`;

async function placeOrder(goods, attempt, onStep) {
  const send = (pass) => {
    onStep("buying");
    sessionStorage.setItem(slot(goods), JSON.stringify(attempt));
    return retrying(onStep, () => callAsBuyer("POST", "seckill/goods", {
      headers: { "Idempotency-Key": attempt.key },
      json: { goodsId: goods.id, quantity: attempt.quantity, pass },
    }));
  };

  // An earlier attempt goes first without a pass: if it won, the server replays its order even
  // after the sale has closed, when no pass can be had.
  const needsPass = goods.requirePass || goods.requireProofOfWork;
  if (!needsPass || undecidedAttempt(goods)) {
    const answer = await send();
    if (answer.code !== "pass_required") return answer;
  }
  const pass = await retrying(onStep, () => requestPass(goods, onStep));
  return pass.ok ? send(pass.data.pass) : pass;
}

/** A solution buys one pass, so each try starts from a new challenge. */
async function requestPass(goods, onStep) {
  onStep("verifying");
  const json = {};
  if (goods.requireProofOfWork) {
    const challenge = await callAsBuyer("GET", `seckill/goods/${goods.id}/challenge`);
    if (!challenge.ok) return challenge;
    json.solution = await solve(challenge.data);
  }
  return callAsBuyer("POST", `seckill/goods/${goods.id}/pass`, { json });
}

async function awaitOrder(order, onStep) {
  for (let seconds = 0.3; order.status === "queued"; seconds = Math.min(seconds * 1.5, 3)) {
    onStep("queued");
    await pause(seconds);
    const answer = await retrying(onStep, () => callAsBuyer("GET", `seckill/orders/${order.id}`));
    if (!answer.ok) return { code: "undecided" };
    order = answer.data;
  }
  return order.status === "rejected" ? { code: order.reason } : { code: "ordered", order };
}

async function retrying(onStep, request) {
  for (let tries = 1; ; tries++) {
    const answer = await request();
    if (!isTemporary(answer) || tries === MAX_TRIES) return answer;
    onStep("retrying");
    await pause(Math.max(answer.retryAfter, 0.25 * 2 ** tries));
  }
}
