/** How long a reconciler waits before it looks at its suspects again. */
export const SETTLE_MS = 250;

export interface Suspicion {
  /** Once the projection's `asOf` is past this time, lag no longer explains the difference. */
  readonly dueAt: number;
}

/**
 * A projection that differs from its source may be wrong, or may only be lagging. So a difference is first held here as
 * a suspect, and is judged once the projection's `asOf` says that it has applied everything up to the suspect's time.
 */
export class Suspects<Suspect extends Suspicion> {
  private held: readonly Suspect[] = [];

  /** Those that are yet to be judged, in the order in which they were added. */
  get waiting(): readonly Suspect[] {
    return this.held;
  }

  add(found: readonly Suspect[]): void {
    this.held = [...this.held, ...found];
  }

  /** Forgets those whose difference has gone. */
  keepOnly(stillDiffers: (suspect: Suspect) => boolean): void {
    this.held = this.held.filter(stillDiffers);
  }

  /** Removes and returns those that `asOf` has passed. */
  takeDue(asOf: number): Suspect[] {
    return this.take(({ dueAt }) => dueAt < asOf);
  }

  /** Removes and returns them all, for when the projection lags too far to be waited for. */
  giveUp(): Suspect[] {
    return this.take(() => true);
  }

  private take(isTaken: (suspect: Suspect) => boolean): Suspect[] {
    const taken = this.held.filter(isTaken);
    this.held = this.held.filter((suspect) => !isTaken(suspect));
    return taken;
  }
}
