// Calls the API with the admin key, which comes from /console#key=KEY or from the sign-in form.
import { call } from "../common/api.js";
import { el } from "../common/dom.js";
import { fragmentSecret } from "../common/secret.js";

export const adminKey = fragmentSecret("key");

export function admin(method, path, options) {
  return call(method, path, { ...options, bearer: adminKey.get() });
}

/** Returns the fetchPage of a list, for pagedTable. */
export const listOf = (path) => (query) => admin("GET", path, { query });

/** Saves a list as CSV. A plain link would not do: it cannot carry the key in a header. */
export async function downloadCSV(path, query, fileName) {
  const answer = await admin("GET", path, { query: { ...query, format: "csv" }, timeoutSeconds: 600 });
  if (answer.ok) {
    const href = URL.createObjectURL(answer.file);
    el("a", { href, download: fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  return answer;
}
