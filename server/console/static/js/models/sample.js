// Synthetic support tickets for the demo model, put together from these phrases.

/** @import { Example } from "../lib/types.js" */

const TOPICS = {
  billing: [
    [
      "I was charged twice for",
      "please refund",
      "the invoice is wrong for",
      "my card was declined for",
      "I need a receipt for",
      "why did the price go up for",
      "there is an extra fee on",
      "you took the payment early for",
    ],
    ["my subscription", "last month", "the annual plan", "my order", "the renewal", "our team's seats", "the upgrade"],
  ],
  shipping: [
    [
      "the courier lost",
      "I am still waiting for",
      "tracking shows nothing for",
      "please change the delivery address of",
      "customs is holding",
      "nobody delivered",
      "when will you ship",
      "the box arrived damaged with",
    ],
    ["my parcel", "my order", "the replacement", "the package", "the second item", "the gift", "the return label"],
  ],
  account: [
    [
      "I forgot the password for",
      "I am locked out of",
      "please delete",
      "the login code never comes for",
      "how do I change the email on",
      "someone else signed in to",
      "I cannot verify",
      "reset two-factor on",
    ],
    ["my account", "my profile", "our workspace", "the app", "the admin user", "my old username", "my subscription"],
  ],
  bug: [
    [
      "the app crashes on",
      "I get an error on",
      "nothing loads on",
      "the screen freezes on",
      "the button does nothing on",
      "search is broken on",
      "the layout is garbled on",
      "it is very slow on",
    ],
    [
      "startup",
      "the settings page",
      "my phone",
      "the dashboard",
      "the latest version",
      "the checkout page",
      "every upload",
    ],
  ],
};
const OPENINGS = ["", "", "Hi, ", "Hello, ", "Urgent: ", "Sorry to bother you, but ", "Second time asking: "];
const CLOSINGS = ["", ".", ". Thanks!", " since Monday.", " again.", ". Can you help?", " and I need it sorted today."];
/** Real tickets are sometimes filed under the wrong label. */
const MISFILED = 0.05;

/**
 * Returns the same tickets on every call.
 * @param {number} count
 * @returns {Example[]}
 */
export function sampleTickets(count) {
  let state = 1;
  const random = () => (state = (state * 48271) % 0x7fffffff) / 0x7fffffff;
  /** @type {<T>(items: T[]) => T} */
  const pick = (items) => items[Math.floor(random() * items.length)];
  return Array.from({ length: count }, () => {
    const [label, [complaints, subjects]] = pick(Object.entries(TOPICS));
    const text = `${pick(OPENINGS)}${pick(complaints)} ${pick(subjects)}${pick(CLOSINGS)}`;
    return { document: { text }, labels: [random() < MISFILED ? pick(Object.keys(TOPICS)) : label] };
  });
}
