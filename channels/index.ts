import type { Channel } from './channel.js';
import { web } from './web/index.js';

export const channels: Channel[] = [web];
