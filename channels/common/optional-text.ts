import { z } from 'zod';

/** Services leave an empty text out, or send null for it. */
export const optionalText = z
  .string()
  .nullish()
  .transform((given) => given ?? '');
