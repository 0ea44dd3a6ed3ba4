import { z } from 'zod';
import { signal } from './signal.js';

/** What one pass leaves for the next, where no incident can hold it because nobody is to be told yet. */
export const memory = z.object({
  /** The `upgrade-started` signals of running operations that have not been seen to replace a node. */
  starts: z.array(signal).optional(),
  /** Since when GKE's operations cannot be read. */
  blindSince: z.number().optional(),
  /** How long each pool's upgrade to a version has been postponed, which counts toward the limit of its pauses. */
  postponed: z
    .array(z.object({ pool: z.string(), version: z.string().optional(), by: z.number(), action: z.string() }))
    .optional(),
});
export type Memory = z.infer<typeof memory>;
