// Compiled by types.test.ts and never run.
import type { PageArgs, Read, Watch } from 'tidemark';
import { sheets } from '../../support/atlas.js';

declare const read: Read;
declare const watch: Watch;

declare class ByRegion extends PageArgs {
  region?: string | null;
  describe(): string;
}
declare class ByScale extends ByRegion {
  scale?: number | null;
}
declare const byRegion: ByRegion;
declare const byScale: ByScale;
const misspelt = { first: 5, regoin: 'coast' };
const mistyped = { region: 7 };

void read.page(sheets, 'all');
void read.page(sheets, 'all', {});
void read.page(sheets, 'all', byRegion);
void read.page(sheets, 'all', { ...byRegion, region: 'coast' });
void watch.list(sheets, 'all');
void watch.list(sheets, 'all', { first: 5, region: null });

// @ts-expect-error -- the class has an argument that the list does not declare
void read.page(sheets, 'all', byScale);
// @ts-expect-error -- so has what is spread
void read.page(sheets, 'all', { ...byScale, first: 5 });
// @ts-expect-error -- so has the variable
void read.page(sheets, 'all', misspelt);
// @ts-expect-error -- a field of the row that is not a filter of the list
void read.page(sheets, 'all', { legend: 'x' });
// @ts-expect-error -- the filter has the wrong type
void read.page(sheets, 'all', mistyped);
// @ts-expect-error -- the variable has an argument that the list does not declare
void watch.list(sheets, 'all', misspelt);
// @ts-expect-error -- a subscription takes no cursor
void watch.list(sheets, 'all', byRegion);
