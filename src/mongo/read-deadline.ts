import mongoose from 'mongoose';

/** Added to the default wait for a consistency token, this still ends a query within 15 s. */
const READ_DEADLINE_MS = 8000;

/**
 * Bounds a read that a caller is waiting for. The driver's timeouts do not: they add up over a retry and over the batch
 * ahead, and a server that hangs runs out each of them.
 */
export function withReadDeadline<Result>(read: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new mongoose.Error(`MongoDB did not answer within ${READ_DEADLINE_MS} ms.`));
    const timer = setTimeout(giveUp, READ_DEADLINE_MS);
    void read.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
