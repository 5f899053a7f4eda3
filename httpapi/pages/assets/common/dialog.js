// A modal form that stays open, with what was typed, until the server accepts it.
import { el, notice, whileDisabled } from "./dom.js";
import { t } from "./words.js";

/** submit(form) resolves to an answer. The promise gives the accepted answer, or nothing if dismissed. */
export function askInDialog({ title, body, confirm, submit }) {
  const problem = notice();
  const confirmButton = el("button", { class: "primary" }, confirm);
  const dismiss = el("button", { type: "button", onclick: () => dialog.close() }, t("Go back"));
  const form = el("form", { onsubmit },
    el("h2", { id: "dialog-title" }, title), body, problem.node, el("div", { class: "actions" }, dismiss, confirmButton));
  const dialog = el("dialog", { "aria-labelledby": "dialog-title" }, form);
  let accepted;

  async function onsubmit(event) {
    event.preventDefault();
    const answer = await whileDisabled(confirmButton, () => submit(form));
    if (!answer.ok) return problem.show(answer.message);
    accepted = answer;
    dialog.close();
  }

  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(accepted);
    });
  });
}
