export { approvalExpiry, previewExpiry } from './expiry.js';
export { budgetRelease } from './budget-release.js';
export { candidates } from './candidates.js';
export { delivery, delivery as watchdogDelivery } from './delivery.js';
export { listen } from './listen.js';
export { machine } from './machine.js';
export { peerCall } from './peer-call.js';
export { router } from './router.js';
export { occurrence, routine } from './routine.js';
export { serverCall } from './server-call.js';
export { spaceDeletion } from './space-deletion.js';
export { sweep } from './sweep.js';
export { ticket } from './ticket.js';

export { consultation, retention, review, watchdog } from './watchdog.js';
