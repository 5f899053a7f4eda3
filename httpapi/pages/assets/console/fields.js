// Form controls, and reading them as the API's JSON.
import { el } from "../common/dom.js";

export function field(label, control, hint) {
  return el("label", { class: "field" }, el("span", {}, label), control, hint && el("small", {}, hint));
}

export function checkbox(label, attributes, hint) {
  return el("label", { class: "check" }, el("input", { type: "checkbox", ...attributes }), el("span", {}, label, hint && el("small", {}, hint)));
}

/** options is a list of [value, label]. */
export function select(attributes, options, chosen) {
  return el("select", attributes, options.map(([value, label]) => el("option", { value, selected: value === chosen }, label)));
}

export function readFields(container) {
  return Object.fromEntries([...container.querySelectorAll("[name]")].map((input) => [input.name, valueOf(input)]));
}

function valueOf(input) {
  if (input.type === "checkbox") return input.checked;
  if (input.type === "number") return input.valueAsNumber;
  if (input.type === "datetime-local") return input.value ? new Date(input.value).toISOString() : null;
  return input.value.trim();
}

/** A PATCH carries only what the operator changed, so that it cannot undo someone else's edit. */
export function changes(before, after) {
  return Object.fromEntries(Object.entries(after).filter(([name, value]) => value !== before[name]));
}
