import { approvalRequests } from './calls/approval-requests.js';
import { approvalsTable } from './calls/approvals.js';
import { callsTable } from './calls/calls.js';
import { jobsView } from './calls/jobs.js';
import { receiptsTable } from './calls/receipts.js';
import { changesView } from './changes.js';
import { mergesTable } from './forge/merges.js';
import { pulls } from './forge/pulls.js';
import { branchesTable } from './machines/branches.js';
import { fleet } from './machines/fleet.js';
import { gatewayTable } from './machines/gateway.js';
import { inspectionsTable } from './machines/inspections.js';
import { machinesView } from './machines/machines.js';
import { mergedBranches } from './machines/merged-branches.js';
import { movesTable } from './machines/moves.js';
import { presenceTable } from './machines/presence.js';
import { draftingTable, draftsTable } from './mail/drafts.js';
import { memoriesTable } from './memory/memories.js';
import { searchView } from './memory/search.js';
import { attachmentsTable } from './messages/attachments.js';
import { chatView } from './messages/chat.js';
import { deliveriesTable } from './messages/deliveries.js';
import { filesTable } from './messages/files.js';
import { imagesTable } from './messages/images.js';
import { messagesView } from './messages/messages.js';
import { outboxTable } from './messages/outbox.js';
import { postsTable } from './messages/posts.js';
import { sourcesTable } from './messages/sources.js';
import { threadsTable } from './messages/threads.js';
import { triggersTable } from './messages/triggers.js';
import { outagesTable } from './models/outages.js';
import { transcriptsTable } from './models/transcripts.js';
import { usageTable } from './models/usage.js';
import { measuresTable } from './operations/measures.js';
import { problemsTable } from './operations/problems.js';
import { retention } from './operations/retention.js';
import { asksTable } from './peers/asks.js';
import { publicationsTable } from './peers/publications.js';
import { peerTasksTable } from './peers/tasks.js';
import { auditTable } from './people/audit.js';
import { languagesView } from './people/languages.js';
import { peopleTable } from './people/people.js';
import { tokensTable } from './people/tokens.js';
import { routinesTable } from './routines/routines.js';
import { ownSettingsView } from './settings/own-part.js';
import { proposalsTable } from './settings/proposals.js';
import { setUpProposals } from './settings/set-up-proposals.js';
import { settingsTable } from './settings/settings.js';
import { placingTable } from './spaces/placing.js';
import { spaceDeletions } from './spaces/deletions.js';
import { spacesTable } from './spaces/registry.js';
import { windingDown } from './spaces/winding-down.js';
import type { Session } from './sql.js';
import { boardView } from './tickets/board.js';
import { budgetWaits } from './tickets/budget-waits.js';
import { defaultSharing } from './tickets/default-sharing.js';
import { handovers } from './tickets/handovers.js';
import { inboxTable } from './tickets/inbox.js';
import { lifecycle } from './tickets/lifecycle/index.js';
import { pauses } from './tickets/pauses.js';
import { previewsTable } from './tickets/previews.js';
import { retries } from './tickets/retries.js';
import { sameWork } from './tickets/same-work.js';
import { sharing } from './tickets/sharing.js';
import { stops } from './tickets/stops.js';
import { subagents } from './tickets/subagents.js';
import { subscriptionsTable } from './tickets/subscriptions.js';
import { takeovers } from './tickets/takeovers.js';
import { ticketsTable } from './tickets/tickets.js';
import { timelineView } from './tickets/timeline.js';
import { waitingView } from './tickets/waiting.js';
import { healthView } from './watchdog/health.js';
import { incidentsTable } from './watchdog/incidents.js';
import { webTable } from './web/pages.js';

/** Every table and view of the store, bound to one connection or transaction. */
export function storeOn(session: Session) {
  return {
    settings: settingsTable(session),
    ownSettings: ownSettingsView(session),
    people: peopleTable(session),
    spaces: spacesTable(session),
    placing: placingTable(session),
    spaceDeletions: spaceDeletions(session),
    windingDown: windingDown(session),
    languages: languagesView(session),
    waiting: waitingView(session),
    threads: threadsTable(session),
    triggers: triggersTable(session),
    messages: messagesView(session),
    posts: postsTable(session),
    chat: chatView(session),
    board: boardView(session),
    timeline: timelineView(session),
    changes: changesView(session),
    search: searchView(session),
    memories: memoriesTable(session),
    publications: publicationsTable(session),
    peerTasks: peerTasksTable(session),
    deliveries: deliveriesTable(session),
    tickets: ticketsTable(session),
    subscriptions: subscriptionsTable(session),
    inbox: inboxTable(session),
    lifecycle: lifecycle(session),
    stops: stops(session),
    budgetWaits: budgetWaits(session),
    previews: previewsTable(session),
    pauses: pauses(session),
    takeovers: takeovers(session),
    retries: retries(session),
    sameWork: sameWork(session),
    sharing: sharing(session),
    defaultSharing: defaultSharing(session),
    handovers: handovers(session),
    pulls: pulls(session),
    merges: mergesTable(session),
    drafting: draftingTable(session),
    drafts: draftsTable(session),
    sources: sourcesTable(session),
    subagents: subagents(session),
    routines: routinesTable(session),
    images: imagesTable(session),
    files: filesTable(session),
    attachments: attachmentsTable(session),
    transcripts: transcriptsTable(session),
    usage: usageTable(session),
    calls: callsTable(session),
    jobs: jobsView(session),
    asks: asksTable(session),
    web: webTable(session),
    receipts: receiptsTable(session),
    inspections: inspectionsTable(session),
    machines: machinesView(session),
    branches: branchesTable(session),
    mergedBranches: mergedBranches(session),
    moves: movesTable(session),
    fleet: fleet(session),
    presence: presenceTable(session),
    approvals: approvalsTable(session),
    approvalRequests: approvalRequests(session),
    tokens: tokensTable(session),
    gateway: gatewayTable(session),
    audit: auditTable(session),
    outbox: outboxTable(session),
    problems: problemsTable(session),
    incidents: incidentsTable(session),
    outages: outagesTable(session),
    proposals: proposalsTable(session),
    setUpProposals: setUpProposals(session),
    health: healthView(session),
    retention: retention(session),
    measures: measuresTable(session),
  };
}
