// Shows the page that the address names.

import { featuresPage } from "./features/page.js";
import { offerSignOut } from "./lib/token.js";
import { modelPage } from "./model/page.js";
import { modelsPage } from "./models/page.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
let visit = new AbortController();

function show() {
  visit.abort();
  visit = new AbortController();
  const [, section, name] = location.hash.split("/");
  const features = section === "features";
  if (features) {
    main.replaceChildren(featuresPage());
  } else if (name) {
    main.replaceChildren(modelPage(name, visit.signal));
  } else {
    main.replaceChildren(modelsPage(visit.signal));
  }
  document.title = `${main.querySelector("h1")?.textContent} · Sluice`;
  for (const link of document.querySelectorAll("nav a")) {
    const current = link.getAttribute("href") === (features ? "#/features" : "#/models");
    link.ariaCurrent = current ? "page" : null;
  }
}

addEventListener("hashchange", () => {
  show();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
offerSignOut(/** @type {HTMLElement} */ (document.getElementById("sign-out")));
show();
