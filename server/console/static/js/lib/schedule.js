// When to call the server.

const POLL_MS = 1000;

/**
 * Runs a task now and about once a second, while the tab is visible.
 * @param {() => Promise<void>} task
 * @param {AbortSignal} signal ends it
 */
export async function poll(task, signal) {
  while (!signal.aborted) {
    if (!document.hidden) await task();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/**
 * Returns a trigger that runs the task at once, or else once more when the
 * present run ends. So fast typing never queues requests or reorders answers.
 * @param {() => Promise<void>} task
 */
export function serial(task) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}
