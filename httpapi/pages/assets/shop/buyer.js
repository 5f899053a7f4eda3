// Who is buying: the holder of the token in /#token=JWT or, under --auth trust, a name.
import { call } from "../common/api.js";
import { fragmentSecret } from "../common/secret.js";

const token = fragmentSecret("token");
let trusted = false;

/** Switches to --auth trust, where a visitor starts as a guest and may pick any name. */
export function trustNames() {
  trusted = true;
  if (!buyerName()) chooseName(`guest-${1000 + Math.floor(Math.random() * 9000)}`);
}

export function chooseName(name) {
  sessionStorage.setItem("seckill.name", name);
}

/** Returns nothing for a visitor who is not signed in. */
export function buyerName() {
  return trusted ? sessionStorage.getItem("seckill.name") : subjectOf(token.get());
}

/** The name is only for show; the server checks the token. */
function subjectOf(jwt) {
  try {
    const payload = atob(jwt.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"));
    const { sub } = JSON.parse(new TextDecoder().decode(Uint8Array.from(payload, (c) => c.charCodeAt(0))));
    return String(sub ?? "");
  } catch {
    return null;
  }
}

export function callAsBuyer(method, path, options = {}) {
  if (!trusted) return call(method, path, { ...options, bearer: token.get() });
  const part = options.json ? "json" : "query";
  return call(method, path, { ...options, [part]: { ...options[part], userId: buyerName() } });
}
