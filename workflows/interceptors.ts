import { setCurrentDetails, workflowInfo, type WorkflowInterceptorsFactory } from '@temporalio/workflow';
import { activitySummary, workflowSummary } from '../domain/summaries.js';
import { keyOfWorkflow, type WorkflowType } from '../domain/workflows.js';

/**
 * Gives a summary to every activity that has none. Every run also gets its workflow's summary as its details, because a
 * run that has continued as new cannot be given a summary.
 */
export const interceptors: WorkflowInterceptorsFactory = () => ({
  inbound: [
    {
      execute(input, next) {
        const { workflowType, workflowId } = workflowInfo();
        setCurrentDetails(workflowSummary(workflowType as WorkflowType, keyOfWorkflow(workflowId, workflowType)));
        return next(input);
      },
    },
  ],
  outbound: [
    {
      scheduleActivity: (input, next) =>
        next({
          ...input,
          options: {
            ...input.options,
            summary: input.options.summary ?? activitySummary(input.activityType, input.args),
          },
        }),
    },
  ],
});
