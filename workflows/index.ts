import { candidates } from './candidates.js';
import { delivery } from './delivery.js';
import { listen } from './listen.js';
import { machine } from './machine.js';
import { router } from './router.js';
import { occurrence, routine } from './routine.js';
import { serverCall } from './server-call.js';
import { sweep } from './sweep.js';
import { ticket } from './ticket.js';

export { candidates } from './candidates.js';
export { delivery } from './delivery.js';
export { listen } from './listen.js';
export { machine } from './machine.js';

export { router } from './router.js';
export { occurrence, routine } from './routine.js';
export { serverCall } from './server-call.js';
export { sweep } from './sweep.js';
export { ticket } from './ticket.js';
