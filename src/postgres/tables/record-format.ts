import type { DecimalMode } from './columns.js';

/** How a connector writes its records. */
export interface RecordFormat {
  /** By `ExtractNewRecordState`. */
  readonly flattened: boolean;
  readonly decimals: DecimalMode;
  /** Stands for a large value that an update left as it was. */
  readonly placeholder: string;
}
