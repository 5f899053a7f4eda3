// Signs the operator in, and switches between the console's screens.
import { el, notice, setChildren } from "../common/dom.js";
import { languageSwitch } from "../common/language.js";
import { poll } from "../common/timing.js";
import { admin, adminKey } from "./admin.js";
import { deliveriesScreen } from "./deliveries.js";
import { field } from "./fields.js";
import { goodsScreen } from "./goods.js";
import { limitsScreen } from "./limits.js";
import { ordersScreen } from "./orders.js";
import { overviewScreen } from "./overview.js";
import { paymentsScreen } from "./payments.js";
import { t } from "./words.js";

const main = document.querySelector("main");
const account = document.querySelector("#account");

// A screen is made from the server's status, and returns {nodes, open, refresh}. open runs each
// time that it is shown; refresh, where there is one, every two seconds while it stays.
const screens = {
  overview: [t("Overview"), overviewScreen],
  goods: [t("Goods"), goodsScreen],
  orders: [t("Orders"), ordersScreen],
  refunds: [t("Refunds"), paymentsScreen],
  deliveries: [t("Deliveries"), deliveriesScreen],
  limits: [t("Limits"), limitsScreen],
};

function showConsole(status) {
  const tabs = Object.entries(screens).map(([name, [label, create]]) => {
    const screen = create(status);
    return { screen, link: el("a", { href: `#${name}` }, label), node: el("div", { class: "screen", id: `${name}-screen` }, screen.nodes) };
  });
  const unsafe = !status.safe && el("p", { class: "notice bad", role: "alert" },
    t("{strategy} is unsafe on purpose, to show what goes wrong. Never run a real sale on it: restart with --strategy batch.", status));
  const degraded = notice();
  setChildren(main, el("nav", {}, tabs.map(({ link }) => link)), unsafe, degraded.node, tabs.map(({ node }) => node));
  account.prepend(el("a", { href: "./" }, t("Shop page")), el("button", { class: "quiet", onclick: signOut }, t("Sign out")));

  let current;
  function followAddress() {
    current = tabs.find(({ link }) => link.hash === location.hash) ?? tabs[0];
    for (const tab of tabs) {
      tab.node.hidden = tab !== current;
      tab.link.ariaCurrent = tab === current ? "page" : null;
    }
    current.screen.open?.();
  }
  addEventListener("hashchange", followAddress);
  followAddress();

  poll(2, async () => {
    const limits = await admin("GET", "admin/limits");
    if (limits.status === 401) return signOut(); // The key has been changed.
    degraded.show(limits.data?.degraded ? t("Degraded mode is on: order lists, exports and webhooks wait. Switch it off under Limits.") : "", "warn");
    return current.screen.refresh?.();
  });
}

function signOut() {
  adminKey.forget();
  location.reload();
}

function showSignIn() {
  const key = el("input", { type: "password", name: "key", required: true, autocomplete: "current-password" });
  const problem = notice();
  const onsubmit = (event) => {
    event.preventDefault();
    adminKey.set(key.value.trim());
    enter(problem);
  };
  setChildren(main, el("form", { class: "card panel sign-in", onsubmit },
    el("h1", {}, t("Sign in")),
    field(t("Admin key"), key, t("The command seckill keys prints it; the demo prints a link with it. This tab keeps it until you close it.")),
    problem.node,
    el("button", { class: "primary" }, t("Open the console"))));
  key.focus();
  return problem;
}

let entered = false;

async function enter(problem) {
  const answer = await admin("GET", "admin/status");
  if (entered) return;
  entered = answer.ok;
  if (answer.ok) return showConsole(answer.data);
  const wrongKey = answer.status === 401 || answer.status === 403;
  if (wrongKey) adminKey.forget();
  (problem ?? showSignIn()).show(wrongKey ? t("That is not this server's admin key. Check it and try again.") : answer.message);
}

document.title = document.querySelector("#title").textContent = t("seckill console");
account.append(languageSwitch());
if (adminKey.get()) enter();
else showSignIn();
