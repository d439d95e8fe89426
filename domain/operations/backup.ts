/** A backup is gzipped JSON, one record a line: a header, the database, the home's files, and an end. */
import { z } from 'zod';

const backupHeader = z.object({
  kind: z.literal('super-agent backup'),
  /** The number of the database's last migration. */
  format: z.int().positive(),
  at: z.iso.datetime(),
  /** Where the home was, since paths in it are recorded in several places. */
  home: z.string(),
});

const rows = z.object({
  kind: z.literal('rows'),
  table: z.string(),
  columns: z.array(z.string()),
  /** Values are in PostgreSQL's own text form, which every version of it reads back exactly. */
  rows: z.array(z.array(z.string().nullable())),
});
const sequence = z.object({ kind: z.literal('sequence'), name: z.string(), value: z.string() });

const path = z.string().refine((given) => given.split('/').every((name) => !['', '.', '..'].includes(name)));
const folder = z.object({ kind: z.literal('folder'), path });
const link = z.object({ kind: z.literal('link'), path, target: z.string() });
/** A large file takes several records. */
const file = z.object({ kind: z.literal('file'), path, executable: z.boolean(), base64: z.string() });

export const backupRecord = z.discriminatedUnion('kind', [
  backupHeader,
  rows,
  sequence,
  folder,
  link,
  file,
  z.object({ kind: z.literal('end') }),
]);

export type BackupHeader = z.infer<typeof backupHeader>;
export type BackupRecord = z.infer<typeof backupRecord>;
export type DatabaseRecord = z.infer<typeof rows | typeof sequence>;
export type HomeRecord = z.infer<typeof folder | typeof link | typeof file>;
