import type { Module } from '../model/module.js';
import { FinalError, withExactAnswer } from '../model/provider.js';
import type { Setting } from '../model/setting.js';
import { providerClient } from './calls.js';
import type { Ports } from './run-handler.js';

export function settingsOf({ settings, providers }: Module): Setting[] {
  return [...settings, ...providers.map(({ address }) => address)];
}

/** The ports of one module's reactions. `once` gives a call's stored outcome, or makes the call and stores that. */
export function modulePorts(
  module: Module,
  values: Readonly<Record<string, unknown>>,
  send: Ports['send'],
  once: (id: string, call: () => Promise<unknown>) => Promise<unknown>,
  clientOf = providerClient,
): Ports {
  const clients = new Map(
    module.providers.map((provider) => [provider.name, clientOf(provider, values[provider.address.name] as string)]),
  );
  const declared = new Set(settingsOf(module).map(({ name }) => name));
  return {
    send,
    async call({ name }, key, call) {
      const client = clients.get(name);
      if (!client)
        throw new FinalError(
          `A reaction calls the provider ${name}. Add it to the providers of the module ${module.name}.`,
        );
      return once(`${name}/${key}`, () => client(key, withExactAnswer(name, call)));
    },
    setting({ name }) {
      if (!declared.has(name))
        throw new FinalError(`A reaction reads ${name}. Add it to the settings of the module ${module.name}.`);
      return values[name];
    },
  };
}
