const WINDOW_MS = 500;
/** When most operations take longer than this in a process that has no CPU to spare, they are standing in a queue. */
const SLOW_MS = 2000;
/** Under overload, as many operations are let in as are answered in this time. */
const QUEUE_MS = 500;
const LEAST = 100;

/**
 * How many operations a gateway can have under way. No fixed number suits both cheap and costly ones: a queue of costly
 * ones would outlast their deadlines, and the gateway would then spend itself on answers that nobody gets. So there is no
 * bound until a queue has formed, and none again once no operation has met it for a while.
 */
export class Capacity {
  private bound = Infinity;
  private window = { from: 0, answered: 0, slow: 0, refused: 0 };

  constructor(private readonly isBusy: () => boolean) {}

  hasRoomBeside(running: number, now: number): boolean {
    if (now - this.window.from >= WINDOW_MS) this.review(now);
    if (running < this.bound) return true;
    this.window.refused++;
    return false;
  }

  noteAnswer(tookMs: number): void {
    this.window.answered++;
    if (tookMs > SLOW_MS) this.window.slow++;
  }

  private review(now: number): void {
    const { from, answered, slow, refused } = this.window;
    const isOverloaded = this.isBusy() && (slow > answered / 2 || refused > 0);
    this.bound = isOverloaded ? Math.max(LEAST, (answered * QUEUE_MS) / (now - from)) : Infinity;
    this.window = { from: now, answered: 0, slow: 0, refused: 0 };
  }
}
