// Waiting and polling.

/** Waits at least this long, and up to a fifth more, so that a crowd does not return in step. */
export function pause(seconds) {
  return new Promise((resolve) => setTimeout(resolve, seconds * (1000 + Math.random() * 200)));
}

/**
 * Runs work now and then again and again, never two at once and never in a hidden tab.
 * If work returns an answer with Retry-After, the next run waits for that too.
 */
export async function poll(seconds, work) {
  for (;;) {
    const answer = await work().catch(reportError);
    await pause(Math.max(seconds, answer?.retryAfter ?? 0));
    while (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
  }
}
