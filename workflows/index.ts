export { candidates } from './candidates.js';
export { delivery } from './delivery.js';
export { machine } from './machine.js';
export { mcpCall } from './mcp-call.js';
export { router } from './router.js';
export { occurrence, routine } from './routine.js';
export { sweep } from './sweep.js';
export { ticket } from './ticket.js';
