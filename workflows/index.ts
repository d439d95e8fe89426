export { candidates } from './candidates.js';
export { delivery } from './delivery.js';
export { router } from './router.js';
export { sweep } from './sweep.js';
export { ticket } from './ticket.js';
