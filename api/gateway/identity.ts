import { randomBytes } from 'node:crypto';
import { PINNED_NAME } from '../../domain/machines/gateway.js';
import type { Database } from '../../store/database.js';

export interface Identity {
  cert: string;
  key: string;
  /** The secret that signs task tokens. It must last as long as any activity. */
  secret: string;
}

/** Machines trust this one certificate and no authority, so an expiry would only lock them all out. */
async function generateIdentity(): Promise<Identity> {
  const { generate } = await import('selfsigned');
  const { cert, private: key } = await generate([{ name: 'commonName', value: PINNED_NAME }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date('2020-01-01'),
    notAfterDate: new Date('2120-01-01'),
    extensions: [
      { name: 'basicConstraints', cA: false },
      { name: 'subjectAltName', altNames: [{ type: 2, value: PINNED_NAME }] },
    ],
  });
  return { cert, key, secret: randomBytes(32).toString('hex') };
}

export async function loadIdentity(db: Database<'gateway'>): Promise<Identity> {
  const known = await db.read.gateway.get<Identity>('identity');
  if (known) return known;
  const made = await generateIdentity();
  return db.transaction(async (tx) => {
    // Another API may have started at the same moment.
    const identity = (await tx.gateway.get<Identity>('identity')) ?? made;
    await tx.gateway.set('identity', identity);
    return identity;
  });
}
