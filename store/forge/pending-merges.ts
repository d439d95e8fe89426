import type { Session } from '../sql.js';

/**
 * Has the merges that await approval look again for a review that stands for the yes. If this signal is lost, the
 * request for approval simply stays open.
 */
export async function reconsiderMerges({ sql, wake }: Session): Promise<void> {
  const pending = await sql<{ job: string }>`
    SELECT job FROM approvals a JOIN calls c ON c.id = a.job WHERE a.state = 'pending' AND c.kind = 'forge'`;
  for (const { job } of pending) wake({ workflow: 'serverCall', key: job, reason: 'message' });
}
