const BUSY_SHARE = 0.9;
const WINDOW_MS = 200;

/** Gives a function that says whether this process has lately had no CPU to spare. */
export function busyMeter(): () => boolean {
  let since = performance.eventLoopUtilization();
  let isBusy = false;
  return () => {
    const { idle, active, utilization } = performance.eventLoopUtilization(since);
    if (idle + active > WINDOW_MS) [since, isBusy] = [performance.eventLoopUtilization(), utilization > BUSY_SHARE];
    return isBusy;
  };
}
