const WINDOW_MS = 500;
/** A process that has no CPU to spare is overloaded once the operations under way would take it longer than this. */
const MAX_QUEUE_MS = 1500;
/** Under overload, as many operations are let in as are answered in this time. */
const QUEUE_MS = 500;
const LEAST = 100;

/**
 * An adaptive limit on the operations in flight. No fixed number suits both cheap and costly operations: a queue of
 * costly ones would outlast their deadlines, and the gateway would compute answers that nobody gets. So there is no
 * bound until a queue has formed, and it is lifted once a window passes with no refusal. Overload is judged by the
 * queue's length and not by latency, since by the time answers are slow the queue is several times too long.
 */
export class Capacity {
  private bound = Infinity;
  private window = { from: 0, running: 0, answered: 0, refused: 0 };

  constructor(private readonly isBusy: () => boolean) {}

  hasRoomBeside(running: number, now: number): boolean {
    if (now - this.window.from >= WINDOW_MS) this.review(running, now);
    if (running < this.bound) return true;
    this.window.refused++;
    return false;
  }

  noteAnswer(): void {
    this.window.answered++;
  }

  private review(running: number, now: number): void {
    const { from, answered, refused } = this.window;
    const answeredPerMs = answered / (now - from);
    // A burst that has only just arrived has had no time to be answered.
    const standing = Math.min(this.window.running, running);
    const isOverloaded = this.isBusy() && (standing > Math.max(LEAST, answeredPerMs * MAX_QUEUE_MS) || refused > 0);
    this.bound = isOverloaded ? Math.max(LEAST, answeredPerMs * QUEUE_MS) : Infinity;
    this.window = { from: now, running, answered: 0, refused: 0 };
  }
}
