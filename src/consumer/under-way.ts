/**
 * A consumer's batches in flight. They may complete in any order, but offsets must be committed in order, so each
 * batch's `finish` is called only after those of all earlier batches.
 */
export class UnderWay {
  private size = 0;
  private last: Promise<unknown> = Promise.resolve();
  private failure: { error: unknown } | undefined;

  constructor(
    private readonly limit: number,
    private readonly onChange: () => void,
  ) {}

  /** Throws if any batch has failed. `finish` is never called for that batch or a later one. */
  hasRoom(): boolean {
    if (this.failure) throw this.failure.error;
    return this.size < this.limit;
  }

  add(size: number, work: Promise<unknown>, finish: () => void): void {
    this.size += size;
    const succeeded = work.then(
      () => true,
      (error: unknown) => {
        this.failure ??= { error };
        this.onChange();
        return false;
      },
    );
    this.last = Promise.all([this.last, succeeded]).then(([before, own]) => {
      if (before === false || !own) return false;
      this.size -= size;
      finish();
      this.onChange();
      return true;
    });
  }

  async settled(): Promise<void> {
    await this.last;
  }
}
