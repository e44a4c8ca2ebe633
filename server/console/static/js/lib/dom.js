// Builds elements. A string only ever becomes a text node or an attribute's
// value, so users' text and labels cannot become markup.

/**
 * @typedef {Node | string | false | undefined} Leaf
 * @typedef {Leaf | Leaf[]} Child
 * @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes
 */

/** @type {(element: Element, ...children: (Child | Child[])[]) => void} */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter((child) => child !== false && child !== undefined));
}

/** @type {<E extends Element>(element: E, attributes: Attributes, children: (Child | Child[])[]) => E} */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.replace(/^on/, ""), value);
    } else if (value !== false && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(element, ...children);
  return element;
}

/** @type {<T extends keyof HTMLElementTagNameMap>(tag: T, attributes?: Attributes, ...children: (Child | Child[])[]) => HTMLElementTagNameMap[T]} */
export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Like fill, for live content: it leaves the element alone if nothing would
 * change, and otherwise gives focus back to the control with the same data-key.
 * @type {(element: Element, ...children: (Child | Child[])[]) => void}
 */
export function refill(element, ...children) {
  const next = element.cloneNode();
  fill(/** @type {Element} */ (next), ...children);
  if (next.isEqualNode(element)) return;
  const key = element.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  element.replaceChildren(...next.childNodes);
  if (key) {
    const twin = /** @type {HTMLElement | null} */ (element.querySelector(`[data-key="${CSS.escape(key)}"]`));
    twin?.focus({ preventScroll: true });
  }
}
