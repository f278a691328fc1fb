/** Runs work for one key after the work before it, and for different keys side by side. */
export class Turns {
  private readonly last = new Map<string, Promise<unknown>>();

  take<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const turn = this.last.get(key)?.then(work) ?? work();
    const over = (): void => void (this.last.get(key) === ended && this.last.delete(key));
    const ended: Promise<void> = turn.then(over, over);
    this.last.set(key, ended);
    return turn;
  }
}
