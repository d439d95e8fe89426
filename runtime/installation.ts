import { fileURLToPath } from 'node:url';

/** A file that the build has put into dist/. All built code is in dist/cli, whatever folder it came from. */
export const built = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));
