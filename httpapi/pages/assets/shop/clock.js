// The server's clock. A visitor's own may be minutes off, or set forward on purpose.
import { call } from "../common/api.js";

let offset = Date.now() - performance.now();

export const serverNow = () => performance.now() + offset;

/**
 * Takes the server's time as of the answer's arrival. That runs late by the trip back and never
 * early, so a click at zero cannot reach the server before the start.
 */
export async function syncClock() {
  const answer = await call("GET", "seckill/time");
  if (answer.ok) offset = Date.parse(answer.data.serverTime) - performance.now();
  return answer;
}
