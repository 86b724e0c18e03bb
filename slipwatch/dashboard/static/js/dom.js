// Builds elements. A string always becomes a text node, never markup.
import { restoreFocus } from "./focus.js";

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("a.button.small", {href, onclick}, "text")`; the attributes may be left out, and falsy children are. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** Replaces an element's content. The focus keeps its place, and an open menu stays open. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement);
  const menu = element.querySelector(".menu[open] > summary")?.dataset.focus;
  element.replaceChildren(...present(children));
  if (menu) element.querySelector(`.menu:has(> [data-focus="${CSS.escape(menu)}"])`)?.setAttribute("open", "");
  if (focused) restoreFocus();
}

export function icon(name) {
  return document.getElementById("icons").content.querySelector(`[data-icon="${name}"]`).cloneNode(true);
}

/** A link that leaves the dashboard. Anything but a web address stays plain text. */
export function outward(url, attributes, ...children) {
  if (!/^https?:\/\//i.test(url ?? "")) return h("span", children);
  return h("a", { ...attributes, href: url, target: "_blank", rel: "noopener noreferrer nofollow" }, children);
}
