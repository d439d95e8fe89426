/** A backup is gzipped JSON, one record a line: a header, the database space by space, the home's files, and an end. */
import { z } from 'zod';

const backupHeader = z.object({
  kind: z.literal('super-agent backup'),
  /** The number of the database's last migration. */
  format: z.int().positive(),
  at: z.iso.datetime(),
  /** Where the home was, since paths in it are recorded in several places. */
  home: z.string(),
  /** The name of the space, if this is the export of one. That space is the first and only one in the file. */
  space: z.string().optional(),
});

/** The rows and sequences that follow are this space's. Those before any such record are the first space's. */
const space = z.object({
  kind: z.literal('space'),
  key: z.string().regex(/^[a-z0-9_]+$/),
  /** A space is migrated when it is first used, so its format may be older than the header's. */
  format: z.int().positive(),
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
  space,
  rows,
  sequence,
  folder,
  link,
  file,
  z.object({ kind: z.literal('end') }),
]);

export type BackupHeader = z.infer<typeof backupHeader>;
export type BackupRecord = z.infer<typeof backupRecord>;
export type DatabaseRecord = z.infer<typeof space | typeof rows | typeof sequence>;
export type HomeRecord = z.infer<typeof folder | typeof link | typeof file>;
