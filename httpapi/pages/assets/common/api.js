// Calls the seckill API. A call never throws: a lost connection is an answer like any other.
import { language } from "./language.js";
import { t } from "./words.js";

/**
 * Resolves to the envelope {code, message, data, next} plus ok, status and
 * retryAfter (seconds). An answer that is not JSON, such as an export, has its bytes in `file`.
 * Paths are relative to the page, so the server may sit under any prefix.
 */
export async function call(method, path, { query = {}, json, body, headers, bearer, timeoutSeconds = 15 } = {}) {
  const url = new URL(path, location.href);
  for (const [name, value] of Object.entries(query)) {
    if (value) url.searchParams.set(name, value);
  }
  try {
    const response = await fetch(url, {
      method,
      body: json ? JSON.stringify(json) : body,
      signal: AbortSignal.timeout(timeoutSeconds * 1000),
      headers: {
        "Accept-Language": language,
        ...(json && { "Content-Type": "application/json" }),
        ...(bearer && { Authorization: `Bearer ${bearer}` }),
        ...headers,
      },
    });
    return await read(response);
  } catch {
    return { ...noAnswer(), ok: false, status: 0, retryAfter: 0 };
  }
}

async function read(response) {
  const { ok, status, headers } = response;
  const facts = { ok, status, retryAfter: Number(headers.get("Retry-After")) || 0 };
  if (headers.get("Content-Type")?.includes("json")) return { ...(await response.json()), ...facts };
  if (ok) return { file: await response.blob(), ...facts };
  return { ...noAnswer(), ...facts }; // A proxy's own error page.
}

function noAnswer() {
  return { code: "no_answer", message: t("The server did not answer. Check your connection and try again.") };
}

/** Reports whether the same request may succeed later. It may also have succeeded already. */
export function isTemporary({ status }) {
  return status === 0 || status === 429 || status >= 500;
}

/** Makes an Idempotency-Key. crypto.randomUUID would be missing on a plain http origin. */
export function newIdempotencyKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
