/** What a Ticket's workbench can do in the sandbox. The parts are in workbench/, and share one instance. */
import './workbench/sandbox.js';
import './workbench/browser.js';
import './workbench/moving.js';
import './workbench/story.js';
import './workbench/previews.js';
import './workbench/warm-starts.js';
import './workbench/peers.js';
