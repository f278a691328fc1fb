import type { Module } from '../model/module.js';
import type { Provider } from '../model/provider.js';
import { asOutageOf, type ProviderClient } from '../reactions/calls.js';
import { modulePorts } from '../reactions/ports.js';
import type { Ports } from '../reactions/run-handler.js';
import type { StandIn, StandIns } from '../local-servers/stand-in.js';

/** Nothing here waits for the real clock: there is no circuit breaker, and a call that hangs times out at once. */
function simulatedClient(provider: Provider, url: string, standIn: StandIn | undefined): ProviderClient {
  return async (key, call) => {
    const timeout = new AbortController();
    const timeOut = (): void => timeout.abort(new Error('It timed out.'));
    const timer = standIn ? undefined : setTimeout(timeOut, provider.timeoutMs);
    standIn?.onHang.add(timeOut);
    try {
      return await call({ url, key, signal: timeout.signal });
    } catch (error) {
      return asOutageOf(provider)(error);
    } finally {
      clearTimeout(timer);
      standIn?.onHang.delete(timeOut);
    }
  };
}

/** A module's ports, with its calls' outcomes kept in memory, as JSON like the stored ones. */
export function simulatedPorts(
  module: Module,
  settings: Readonly<Record<string, unknown>>,
  send: Ports['send'],
  standIns: StandIns,
): Ports {
  const answers = new Map<string, string>();
  const once = async (id: string, call: () => Promise<unknown>): Promise<unknown> => {
    if (!answers.has(id)) answers.set(id, JSON.stringify({ result: await call() }));
    return (JSON.parse(answers.get(id)!) as { result: unknown }).result;
  };
  return modulePorts(module, settings, send, once, (provider, url) =>
    simulatedClient(provider, url, standIns.all.get(provider.name)),
  );
}
