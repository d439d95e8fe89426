import { bashArguments, editArguments, readArguments, writeArguments } from '../../domain/calls/inputs.js';
import { isMcpOpenTo } from '../../domain/peers/grants.js';
import type { Settings } from '../../domain/settings/settings.js';
import { isGuestTicket, isPeerTicket } from '../../domain/tickets/tickets.js';
import { defineTool } from '../conversation/tools.js';
import type { McpTool } from '../mcp/servers.js';
import { askTools } from './ask-tool.js';
import { browserTools } from './browser-tool.js';
import { forgeTools } from './forge-tools.js';
import { job, waitOfCommand } from './job-tool.js';
import { machine, machineTools } from './machine-tools.js';
import { mcpTool } from './mcp-tools.js';
import { recall, remember } from './memory-tools.js';
import { personalTools } from './personal-tools.js';
import { previewTools } from './preview-tool.js';
import { plan } from './plan-tool.js';
import { report } from './report-tool.js';
import { setUpTools } from './set-ups.js';
import type { State } from './state.js';
import { subagent } from './subagent-tools.js';
import { threadTools } from './thread-tools.js';
import { startCall, type ToolContext, type WorkerTool } from './tool-context.js';
import { webTools } from './web-tool.js';

const bash = defineTool(
  'bash',
  'Run a command in a fresh bash in your folder. If it outlasts the wait it goes on as a Job, whose result comes as an event.',
  bashArguments,
  async (args, context: ToolContext) =>
    startCall(context, {
      kind: 'bash',
      ...args,
      ...(await waitOfCommand(context, args)),
      timeLimitMs: context.settings.limits.jobTime,
    }),
);

const read = defineTool(
  'read',
  'Read a text file as numbered lines, up to 2,000 lines or 50 KB at a time, or look at a PNG, JPEG, GIF or WebP image.',
  readArguments,
  (args, context: ToolContext) => startCall(context, { kind: 'read', ...args }),
);

const write = defineTool(
  'write',
  'Create a file or replace all of it. Missing folders are made.',
  writeArguments,
  (args, context: ToolContext) => startCall(context, { kind: 'write', ...args }),
);

const edit = defineTool(
  'edit',
  'Replace text in a file. Each `old` must match exactly and only once, in the file as it is now. All edits apply, or none.',
  editArguments,
  (args, context: ToolContext) => startCall(context, { kind: 'edit', ...args }),
);

export function toolsFor(state: State, settings: Settings, offered: McpTool[]): WorkerTool[] {
  const { ticket, root } = state;
  const personal = personalTools(state, settings);
  if (ticket.mandate.recipient) return [report, recall, ...personal];
  const core = [bash, job, read, write, edit, report, recall, ...forgeTools(state, settings)];
  if (isGuestTicket(ticket)) return ticket.machine === null ? [report, recall] : core;
  if (isPeerTicket(ticket)) {
    const granted = offered.filter(({ server }) => isMcpOpenTo(settings, ticket.author, server)).map(mcpTool);
    return [
      ...core,
      ...(ticket.parent ? [] : [plan, subagent, machine]),
      ...browserTools(state),
      ...askTools(state, settings),
      ...granted,
    ];
  }
  // Work that nobody asked for must change nothing outside its folder.
  const mcp = offered.filter(({ readOnly }) => readOnly || !root.speculative).map(mcpTool);
  return [
    ...core,
    ...(ticket.parent ? [] : [plan, remember, subagent, ...threadTools, ...machineTools]),
    ...browserTools(state),
    ...webTools(state, settings),
    ...askTools(state, settings),
    ...setUpTools(ticket),
    ...previewTools(state),
    ...personal,
    ...mcp,
  ];
}
