// Starts the real server and Chromium. $SLUICE and $CHROMIUM name their
// programs; otherwise both are looked up on the PATH.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

export function launchBrowser() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** @param {string} [tokens] the content of a token file */
export async function startServer(tokens) {
  const dir = await mkdtemp(join(tmpdir(), "sluice-console-"));
  const flags = [
    "serve",
    "--json",
    "--data",
    join(dir, "data"),
    "--listen",
    "127.0.0.1:0",
    "--http",
    "127.0.0.1:0",
    "--log-level",
    "error",
  ];
  if (tokens) {
    await writeFile(join(dir, "tokens"), tokens, { mode: 0o600 });
    flags.push("--tokens", join(dir, "tokens"));
  }
  const child = spawn(process.env.SLUICE ?? "sluice", flags, { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const [line] = await Promise.race([
    once(createInterface({ input: child.stdout }), "line"),
    exited.then(() => Promise.reject(new Error("sluice serve ended before it was ready"))),
  ]);
  const url = `http://${JSON.parse(line).http}/`;
  return {
    url,
    /** @type {(path: string, body?: object) => Promise<any>} */
    async call(path, body) {
      const headers = { "Content-Type": "application/json", Authorization: `Bearer ${tokens?.split(" ")[0]}` };
      const response = await fetch(`${url}v1/${path}`, {
        method: body ? "POST" : "GET",
        headers,
        body: JSON.stringify(body),
      });
      if (!response.ok) throw new Error(await response.text());
      return response.json();
    },
    async stop() {
      child.kill("SIGKILL");
      await exited;
      await rm(dir, { recursive: true, force: true });
    },
  };
}
