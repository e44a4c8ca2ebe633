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
 * Like fill, for live content. It changes only what differs, so that an update
 * spoils no click, selection or screen reader's place. A control needs a
 * data-key that says what it acts on; it keeps focus even if it moves.
 * @type {(element: Element, ...children: (Child | Child[])[]) => void}
 */
export function refill(element, ...children) {
  const wanted = /** @type {Element} */ (element.cloneNode());
  fill(wanted, ...children);
  const focused = document.activeElement;
  patch(element, wanted);
  const key = focused && !focused.isConnected && focused.getAttribute("data-key");
  if (key) {
    const twin = /** @type {HTMLElement | null} */ (element.querySelector(`[data-key="${CSS.escape(key)}"]`));
    twin?.focus({ preventScroll: true });
  }
}

/** @type {(shown: Node, wanted: Node) => boolean} */
const alike = (shown, wanted) =>
  shown instanceof Element &&
  wanted instanceof Element &&
  shown.tagName === wanted.tagName &&
  shown.getAttribute("data-key") === wanted.getAttribute("data-key");

/** @type {(shown: Element, wanted: Element) => void} */
function patch(shown, wanted) {
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    // The security policy forbids setting style as an attribute.
    if (name === "style" && shown instanceof HTMLElement) shown.style.cssText = value;
    else shown.setAttribute(name, value);
  }
  const [before, after] = [[...shown.childNodes], [...wanted.childNodes]];
  for (const [i, node] of after.entries()) {
    if (i >= before.length) shown.append(node);
    else if (node.isEqualNode(before[i])) continue;
    else if (alike(before[i], node)) patch(/** @type {Element} */ (before[i]), /** @type {Element} */ (node));
    else shown.replaceChild(node, before[i]);
  }
  for (const node of before.slice(after.length)) node.remove();
}
