import { server } from './shared.js';

/** Deletes the space with this key. It is a workflow of the first space, because it ends all those of the other. */
export async function spaceDeletion(key: string): Promise<void> {
  await server.deleteSpace(key);
}
