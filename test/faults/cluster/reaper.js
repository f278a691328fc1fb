// Reads "+pid" and "-pid" lines. Its input ends when the run does, even by SIGKILL, and it then kills what is left.
import { rmSync } from 'node:fs';
import { createInterface } from 'node:readline';

const running = new Set();
for await (const line of createInterface({ input: process.stdin })) {
  if (line.startsWith('+')) running.add(Number(line.slice(1)));
  else running.delete(Number(line.slice(1)));
}
for (const pid of running) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It had just ended.
  }
}
rmSync(process.argv[2], { recursive: true, force: true, maxRetries: 10 });
