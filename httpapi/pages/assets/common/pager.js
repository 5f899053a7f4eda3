// Walks a list of the API page by page.
import { el } from "./dom.js";
import { t } from "./words.js";

/**
 * fetchPage({after, limit}) resolves to an answer, which goes to show unless a newer request has
 * overtaken it. Returns the Previous and Next buttons, refresh, and restart for a changed filter.
 */
export function pager(limit, fetchPage, show) {
  let cursors = []; // The ?after= of each page up to the one shown; the first page has none.
  let nextCursor;
  let latest = 0;
  const previous = el("button", { type: "button", onclick: () => turnTo(cursors.slice(0, -1)) }, t("Previous"));
  const next = el("button", { type: "button", onclick: () => turnTo([...cursors, nextCursor]) }, t("Next"));
  const node = el("div", { class: "pager", hidden: true }, previous, next);

  function turnTo(path) {
    if (path.at(-1) !== cursors.at(-1)) cursors = path; // A double click turns one page.
    return refresh();
  }

  async function refresh() {
    const request = ++latest;
    const answer = await fetchPage({ after: cursors.at(-1), limit });
    if (request !== latest) return answer;
    if (answer.ok) nextCursor = answer.next;
    previous.disabled = cursors.length === 0;
    next.disabled = !nextCursor;
    node.hidden = previous.disabled && next.disabled;
    show(answer);
    return answer;
  }

  return { node, refresh, restart: () => turnTo([]) };
}
