/**
 * A limit that callers share, such as request slots or bytes. First come, first served would let one caller take it
 * all, so a caller gets more only while it holds less than is still free. One caller alone reaches half of the limit,
 * two reach a third each, and so on, which always leaves room for the next to arrive.
 */
export class Shares {
  used = 0;
  private readonly held = new Map<string, number>();

  constructor(readonly limit: number) {}

  /** How many callers hold anything. */
  get callers(): number {
    return this.held.size;
  }

  heldBy(caller: string): number {
    return this.held.get(caller) ?? 0;
  }

  hasRoom(caller: string, amount = 1): boolean {
    return this.heldBy(caller) + amount <= this.limit - this.used;
  }

  /** False, with nothing taken, if the caller has had its share. */
  take(caller: string, amount = 1): boolean {
    if (!this.hasRoom(caller, amount)) return false;
    this.used += amount;
    if (amount > 0) this.held.set(caller, this.heldBy(caller) + amount);
    return true;
  }

  giveBack(caller: string, amount = 1): void {
    const own = this.heldBy(caller) - amount;
    this.used -= amount;
    if (own > 0) this.held.set(caller, own);
    else this.held.delete(caller);
  }
}

/**
 * What one request or connection has taken of its caller's share, so that however it ends, all of it is given back
 * once.
 */
export class Holding {
  private amount = 0;
  private ended = false;

  constructor(
    private readonly shares: Shares,
    private caller: string,
  ) {}

  /** False, with nothing taken, if the caller has had its share or this has ended. */
  take(amount: number): boolean {
    if (this.ended || !this.shares.take(this.caller, amount)) return false;
    this.amount += amount;
    return true;
  }

  giveBack(amount: number): void {
    if (this.ended) return;
    this.shares.giveBack(this.caller, amount);
    this.amount -= amount;
  }

  /** Counts it all against another caller. If that one has no room, this ends and the result is false. */
  moveTo(caller: string): boolean {
    const { amount } = this;
    this.giveBack(amount);
    this.caller = caller;
    this.ended = !this.take(amount);
    return !this.ended;
  }

  end(): void {
    this.giveBack(this.amount);
    this.ended = true;
  }
}
