// Signing up for a sale before it opens.
import { callAsBuyer } from "./buyer.js";

/** Tracks the buyer's registration for one goods. */
export function registration() {
  const path = (goods) => `seckill/goods/${goods.id}/registrations`;
  let asked = false;
  let registered = false;

  /** Says no until the server has said yes. That is harmless: registering twice changes nothing. */
  function isRegistered(goods) {
    if (!asked) callAsBuyer("GET", path(goods)).then((answer) => (registered ||= answer.data?.registered));
    asked = true;
    return registered;
  }

  async function register(goods) {
    const answer = await callAsBuyer("POST", path(goods));
    if (!answer.ok) return answer;
    registered = true;
    return { code: "registered" };
  }

  return { isRegistered, register };
}
