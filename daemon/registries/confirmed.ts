/** The machine's record of the registries that its owner has confirmed. It is kept where no command reaches. */
import { join } from 'node:path';
import { readRecord, writeRecord } from '../../runtime/files.js';
import { audit } from '../audit.js';
import type { Disk } from '../disk.js';
import { labelOf, type Registry } from './registry.js';

export function confirmedOn(disk: Disk) {
  const file = join(disk.home, 'registries.json');
  const labels = () => readRecord<string[]>(file) ?? [];
  return {
    labels,
    has: (registry: Registry) => labels().includes(labelOf(registry)),

    add(added: string[]): void {
      audit(disk, 'registries confirmed', { registries: added });
      writeRecord(file, [...new Set([...labels(), ...added])]);
    },

    remove(removed: string[]): void {
      audit(disk, 'registries withdrawn', { registries: removed });
      writeRecord(
        file,
        labels().filter((label) => !removed.includes(label)),
      );
    },
  };
}
