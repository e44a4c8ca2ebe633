// Learns a few synthetic tickets and routes new ones. Start `sluice serve` first.
import { Client } from "sluice-client";

const client = new Client(process.env.SLUICE_SERVER);
const { learned } = await client.learn("node-example", [
  { text: "I was charged twice for my order", label: "billing" },
  { text: "The app crashes when I open it", label: "bug" },
  { text: "Please refund the last invoice", label: "billing" },
  { text: "Saving a file shows an error", label: "bug" },
]);
console.log(learned, "examples learned");

const tickets = [
  { id: "t1", text: "Why was my invoice charged twice?" },
  { id: "t2", text: "It crashes with an error" },
];
for await (const { id, label, probability } of client.score("node-example", tickets)) {
  console.log(id, label, probability.toFixed(2));
}
client.close();
