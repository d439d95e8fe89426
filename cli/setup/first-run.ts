/**
 * The dashboard's first run is carried out here, in the owner's own `start`. The API only passes the choices on, and
 * once there is a model nothing that it sends is heeded, so the server cannot add to the machine's policy later.
 */
import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../domain/errors.js';
import type { FirstRun, ModelChoice, SetupState } from '../../domain/settings/setup.js';
import type { Question } from '../../runtime/ask-start.js';
import { endpointsOf } from '../../runtime/endpoints.js';
import type { Environment } from '../../runtime/environment.js';
import { partsOf, type Plan } from '../parts.js';
import type { Supervisor } from '../supervisor.js';
import { chooseFolder, saveWorkspace, viewFolder, workspacesInPolicy } from './folder.js';
import { replan } from './follow-keys.js';
import { saveKeys, variablesOf } from './keys.js';

export const hasModel = (env: Environment): boolean => Object.values(endpointsOf(env)).every(({ model }) => model);

export function serveFirstRun(plan: Plan, supervisor: Supervisor, tell: (line: string) => void) {
  // Most starts have a model, and never need the model client in this process.
  const models = () => import('./model.js');
  let state: SetupState = hasModel(plan.env) ? 'closed' : 'open';
  let checked: object | undefined;

  function stateNow(): SetupState {
    // `init` may have got there first.
    if (state === 'open' && hasModel(plan.env)) state = 'closed';
    return state;
  }

  function requireOpen(): void {
    if (stateNow() !== 'open')
      throw new Refusal(
        'The first run is over. To change the model or add a folder, run "super-agent init" on the server.',
      );
  }

  async function check(choice: ModelChoice) {
    const result = await (await models()).checkModel(choice);
    checked = variablesOf(choice);
    return result;
  }

  const firstRun: FirstRun = {
    state: () =>
      Promise.resolve({
        state: stateNow(),
        workspaces: state === 'open' ? [...new Set([...plan.workspaces, ...workspacesInPolicy(plan.env)])] : [],
      }),
    models: async (provider) => (await models()).modelsAt(provider),
    check,
    browse: ({ folder }) => viewFolder(plan.env, folder),

    async finish({ folder, ...model }) {
      const chosen = folder ? await chooseFolder(plan.env, folder) : undefined;
      if (!isDeepStrictEqual(checked, variablesOf(model))) await check(model);
      requireOpen();
      if (chosen) saveWorkspace(plan.env, chosen.path);
      saveKeys(plan.env, variablesOf(model));
      // A daemon that starts says at once what it offers, so the first task finds the folder.
      const parts = [...replan(plan), ...partsOf(plan).filter(({ name }) => chosen && name === 'daemon')];
      [state, checked] = ['starting', undefined];
      // The API is among them, and must have this answer first.
      setImmediate(() => {
        void supervisor.renew(parts).then(() => {
          state = 'closed';
          tell(`The model is ${model.model} now${chosen ? `, and Tickets work on ${chosen.path}` : ''}.`);
        });
      });
      return { state };
    },
  };

  return async ({ about, given }: Question): Promise<unknown> => {
    if (about !== 'state') requireOpen();
    return firstRun[about](given as never);
  };
}
