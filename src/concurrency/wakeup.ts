/** Lets one loop sleep until there is something to do. A `wake` that comes before the `sleep` is not lost. */
export class Wakeup {
  private woken = false;
  private resume: (() => void) | undefined;

  readonly wake = (): void => {
    this.woken = true;
    this.resume?.();
  };

  /** Ends on a wake, after `ms` if that is finite, or when the signal aborts. */
  async sleep(ms: number, signal?: AbortSignal): Promise<void> {
    if (!this.woken && !signal?.aborted) {
      const timer = Number.isFinite(ms) ? setTimeout(this.wake, Math.max(ms, 0)) : undefined;
      signal?.addEventListener('abort', this.wake);
      await new Promise<void>((resolve) => (this.resume = resolve));
      signal?.removeEventListener('abort', this.wake);
      clearTimeout(timer);
      this.resume = undefined;
    }
    this.woken = false;
  }
}
