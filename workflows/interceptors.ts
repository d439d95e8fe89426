import type { WorkflowInterceptorsFactory } from '@temporalio/workflow';
import { activitySummary } from '../domain/summaries.js';

/** Gives every activity its summary. */
export const interceptors: WorkflowInterceptorsFactory = () => ({
  outbound: [
    {
      scheduleActivity: (input, next) =>
        next({ ...input, options: { ...input.options, summary: activitySummary(input.activityType, input.args) } }),
    },
  ],
});
