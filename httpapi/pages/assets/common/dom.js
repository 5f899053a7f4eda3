// Builds the page from elements and text nodes. Nothing here parses markup, so a name that
// looks like HTML stays a name.

/** Makes an element. Attributes named on… are listeners; false and absent values are left out. */
export function el(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const present = (value) => value !== false && value !== undefined && value !== null;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (present(value)) node.setAttribute(name, value === true ? "" : value);
  }
  setChildren(node, children);
  return node;
}

export function setChildren(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(present));
}

/** Leaves equal text alone, so that a selection survives and screen readers do not repeat it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Makes a place for a message that screen readers announce. It takes no room while empty. */
export function notice() {
  const node = el("p", { class: "notice", role: "status" });
  const show = (text, tone = "bad") => {
    node.className = `notice ${tone}`;
    setText(node, text);
  };
  return { node, show, clear: () => show("") };
}

/** Runs work with the button disabled, and gives the keyboard's focus back afterwards. */
export async function whileDisabled(button, work) {
  button.disabled = true;
  try {
    return await work();
  } finally {
    button.disabled = false;
    restoreFocus(button);
  }
}

export function restoreFocus(node) {
  if (document.activeElement === document.body) node.focus({ preventScroll: true });
}

/** Makes a button that ignores clicks until its work is done. */
export function actionButton(label, work, attributes) {
  const button = el("button", { type: "button", ...attributes, onclick: () => whileDisabled(button, work) }, label);
  return button;
}

/**
 * Returns a function that shows a list of items in the container. create(item) returns
 * {node, update(item)}. An item keeps its node between refreshes, and with it focus and input.
 */
export function keyedList(container, create, keyOf = (item) => item.id) {
  let views = new Map();
  return (items) => {
    const previous = views;
    views = new Map(items.map((item) => [keyOf(item), previous.get(keyOf(item)) ?? create(item)]));
    for (const [key, view] of previous) {
      if (!views.has(key)) view.node.remove();
    }
    items.forEach((item, index) => {
      const view = views.get(keyOf(item));
      view.update(item);
      if (container.children[index] !== view.node) container.insertBefore(view.node, container.children[index] ?? null);
    });
  };
}
