/** Sets a process up so that its requests, and the programs that it starts, go through the person's proxy. */
import type { Dispatcher } from 'undici';
import type { Variables } from './env-file.js';
import { noProxyEntries, PROXY_VARIABLES, setName } from './proxy.js';

/** Where `fetch` looks for its dispatcher, in every copy of undici. Newer ones read the second. */
const GLOBAL_DISPATCHER = ['undici.globalDispatcher.1', 'undici.globalDispatcher.2'].map((name) => Symbol.for(name));

/** Programs differ in the case that they read, so both are set. */
function setBoth(variables: NodeJS.ProcessEnv, name: string, value: string): void {
  variables[name] = variables[name.toLowerCase()] = value;
}

/** Adds the proxy of `.env` to the process's own variables, which win in either case. */
export function adoptProxyVariables(variables: NodeJS.ProcessEnv, given: Variables): void {
  for (const name of [...PROXY_VARIABLES, 'NO_PROXY']) {
    const value = variables[setName(variables, name) ?? ''] ?? given[setName(given, name) ?? ''];
    if (value) setBoth(variables, name, value.trim());
  }
  if (!PROXY_VARIABLES.some((name) => variables[name])) return;
  // Other programs do not all leave loopback alone, and the parts may listen on another address of this machine.
  const own = ['localhost', '127.0.0.1', '::1', given.SUPER_AGENT_HOST, given.SUPER_AGENT_GATEWAY_HOST];
  const listed = noProxyEntries(variables);
  const direct = listed.includes('*') ? ['*'] : [...listed, ...own.filter((host) => host && !/^[0.:]+$/.test(host))];
  setBoth(variables, 'NO_PROXY', [...new Set(direct)].join(','));
}

/** The real dispatcher is loaded by the first request, so a process that makes none does not pay for it. */
function installDispatcher(): void {
  let loading: Promise<Dispatcher> | undefined;
  const lazy: Pick<Dispatcher, 'dispatch'> = {
    dispatch(options, handler) {
      loading ??= import('./dispatcher.js').then(({ createDispatcher }) => createDispatcher());
      void loading.then((dispatcher) => dispatcher.dispatch(options, handler));
      return true;
    },
  };
  for (const key of GLOBAL_DISPATCHER) Reflect.set(globalThis, key, lazy);
}

/** From here on `fetch` has no time limit but that on connecting, so every caller must give it a signal. */
export function installNetwork(given: Variables): void {
  adoptProxyVariables(process.env, given);
  installDispatcher();
}
