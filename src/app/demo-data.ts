import type { AnyCommand } from '../model/aggregate.js';
import { TidemarkError } from '../errors.js';
import { digest } from '../mutations/request.js';
import type { Engine } from './engine.js';

/** Each command has a fixed id, so starting again adds nothing. One that the data at hand refuses is left out. */
export async function sendDemoData(
  { modules, commands, logger }: Engine,
  wanted: (command: AnyCommand) => boolean = () => true,
): Promise<void> {
  for (const command of modules.flatMap(({ demoData }) => demoData).filter(wanted)) {
    const commandId = digest(command.name, JSON.stringify(command.input));
    await commands.send(command, { actor: { sub: 'demo', roles: ['admin'] }, commandId }).catch((error: unknown) => {
      if (!(error instanceof TidemarkError) || error.code !== 'REJECTED') throw error;
      logger.debug({ err: error }, 'Left out some demo data');
    });
  }
}
