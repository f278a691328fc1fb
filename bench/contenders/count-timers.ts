import { createHook } from 'node:async_hooks';
import { createServer } from 'node:http';

// Loaded into a program with `--import`. It answers any request on TIMERS_PORT with the number of timers armed so far.

let timers = 0;
createHook({ init: (_id, type) => void (type === 'Timeout' && timers++) }).enable();
createServer((_request, response) => response.end(String(timers)))
  .listen(Number(process.env.TIMERS_PORT), '127.0.0.1')
  .unref();
