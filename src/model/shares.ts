/**
 * A limit that callers share, such as places or bytes. First come, first served would let one caller take it all, so a
 * caller gets more only while it holds less than is still free. One caller alone reaches half of the limit, two reach a
 * third each, and so on, which always leaves room for the next to arrive.
 */
export class Shares {
  used = 0;
  private readonly held = new Map<string, number>();

  constructor(readonly limit: number) {}

  heldBy(caller: string): number {
    return this.held.get(caller) ?? 0;
  }

  /** False, with nothing taken, if the caller has had its share. */
  take(caller: string, amount = 1): boolean {
    const own = this.heldBy(caller) + amount;
    if (own > this.limit - this.used) return false;
    this.used += amount;
    this.held.set(caller, own);
    return true;
  }

  giveBack(caller: string, amount = 1): void {
    const own = this.heldBy(caller) - amount;
    this.used -= amount;
    if (own > 0) this.held.set(caller, own);
    else this.held.delete(caller);
  }
}
