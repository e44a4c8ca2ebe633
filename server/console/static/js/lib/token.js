// Asks for a token when the server wants one, and keeps it until the tab closes.

import { ask } from "./dialog.js";
import { h } from "./dom.js";

const KEY = "sluice-token";

/** @type {Promise<void> | undefined} */
let asking;
/** @type {HTMLElement} */
let signOut;

export const token = () => sessionStorage.getItem(KEY) ?? "";

/** Calls that are refused at the same time share one prompt. */
export function askForToken() {
  asking ??= prompt().finally(() => (asking = undefined));
  return asking;
}

async function prompt() {
  const input = h("input", { type: "password", required: true, autocomplete: "off", pattern: "\\s*[!-~]+\\s*" });
  const content = [
    h("p", {}, "This server needs a token. It is kept in this tab only."),
    h("label", { class: "field" }, "Token", input),
    token() && h("p", { class: "notice bad", role: "alert" }, "The server did not accept that token."),
  ];
  while (!(await ask("Sign in", content, { action: "Sign in" })));
  sessionStorage.setItem(KEY, input.value.trim());
  signOut.hidden = false;
}

/** @param {HTMLElement} button */
export function offerSignOut(button) {
  signOut = button;
  button.hidden = !token();
  button.addEventListener("click", () => {
    sessionStorage.removeItem(KEY);
    location.reload();
  });
}
