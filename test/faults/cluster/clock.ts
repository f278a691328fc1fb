import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { waitFor } from '../wait-for.js';

/** The wall clock of one process, which wrong-clock.js moves from within. */
export class Clock {
  readonly nodeOptions = ['--import', new URL('wrong-clock.js', import.meta.url).href];
  readonly env: Record<string, string>;

  constructor(private readonly file: string) {
    this.env = { CLOCK_FILE: file };
    this.write(0);
  }

  /** Returns once the process has shown a time with this offset from the true one. It must differ from the last. */
  async set(offsetMs: number): Promise<void> {
    const [answer, since] = [`${this.file}.shown`, Date.now()];
    rmSync(answer, { force: true });
    this.write(offsetMs);
    const hasMoved = (): boolean => {
      const time = Date.parse(readFileSync(answer, 'utf8')) - offsetMs;
      return time >= since && time <= Date.now();
    };
    await waitFor(`a clock to be ${offsetMs} ms off`, hasMoved, 20);
  }

  /** By renaming, so that the process never reads half a number. */
  private write(offsetMs: number): void {
    writeFileSync(`${this.file}.new`, String(offsetMs));
    renameSync(`${this.file}.new`, this.file);
  }
}
