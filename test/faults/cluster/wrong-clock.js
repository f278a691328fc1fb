// Loaded into a role's process with `node --import`, so that the product needs no switch for it. It moves `Date` by the
// milliseconds in the file that CLOCK_FILE names, and answers each change with the time that `Date` then shows. Timers
// and `performance.now()` go on as before, as they do when a machine's clock is set.
import { readFileSync, writeFileSync } from 'node:fs';

const POLL_MS = 50;

const file = process.env.CLOCK_FILE;
const trueNow = Date.now;
let offset = 0;

Date.now = () => trueNow() + offset;
globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
  apply: () => String(new Date()),
});

function follow() {
  const wanted = Number(readFileSync(file, 'utf8'));
  if (wanted === offset) return;
  offset = wanted;
  writeFileSync(`${file}.shown`, new Date().toISOString());
}

follow();
setInterval(follow, POLL_MS).unref();
