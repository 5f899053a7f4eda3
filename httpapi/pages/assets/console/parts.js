// The panels and tables that the console's screens are built from.
import { actionButton, el, keyedList, notice } from "../common/dom.js";
import { pager } from "../common/pager.js";

export function panel({ title, hint, actions }, ...body) {
  return el("section", { class: "card panel" },
    el("header", {}, el("div", {}, el("h2", {}, title), hint && el("p", { class: "muted" }, hint)), actions && el("div", { class: "actions" }, actions)),
    body);
}

export const rowButton = (label, work) => actionButton(label, work, { class: "small" });
export const twoLines = (first, second) => [el("div", {}, first), el("small", {}, second)];

/** columns is a list of [heading, item => content]. The column without a heading holds buttons. */
export function table(columns, keyOf) {
  const body = el("tbody");
  const showRows = keyedList(body, () => tableRow(columns), keyOf);
  const head = el("thead", {}, el("tr", {}, columns.map(([heading]) => el("th", { scope: "col" }, heading))));
  const node = el("div", { class: "table", hidden: true }, el("table", {}, head, body));
  const show = (items) => {
    node.hidden = items.length === 0;
    showRows(items);
  };
  return { node, show };
}

/** Replaces only the cells that changed, so that a live refresh does not take a button from under a click. */
function tableRow(columns) {
  const node = el("tr", {}, columns.map(() => el("td")));
  const update = (item) => columns.forEach(([heading, content], index) => {
    const old = node.cells[index];
    const cell = el("td", { "data-heading": heading }, el("div", { class: !heading && "actions" }, content(item)));
    if (cell.textContent === old.textContent && old.hasChildNodes()) return;
    const focused = [...old.querySelectorAll("button")].indexOf(document.activeElement);
    old.replaceWith(cell);
    cell.querySelectorAll("button")[focused]?.focus();
  });
  return { node, update };
}

/** A table over a paged list of the admin API. report(answer, text) shows how an action on it went. */
export function pagedTable({ fetchPage, columns, emptyText, keyOf }) {
  const rows = table(columns, keyOf);
  const empty = el("p", { class: "empty", hidden: true }, emptyText);
  const [problem, outcome] = [notice(), notice()];
  const pages = pager(25, fetchPage, (answer) => {
    const items = answer.ok ? answer.data ?? [] : [];
    problem.show(answer.ok ? "" : answer.message);
    empty.hidden = !answer.ok || items.length > 0;
    rows.show(items);
  });

  function report(answer, text) {
    if (!answer) return;
    if (answer.ok) outcome.show(text, "good");
    else outcome.show(answer.message);
    pages.refresh();
  }

  return { nodes: [outcome.node, problem.node, rows.node, empty, pages.node], refresh: pages.refresh, restart: pages.restart, report };
}
