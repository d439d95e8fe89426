import { z } from 'zod';
import { failed, ok, untried, type Verdict } from '../../domain/operations/diagnosis.js';
import type { Environment } from '../../runtime/environment.js';
import { checkTokens, SlackApi } from './api.js';
import { manifest } from './manifest.js';

/** The SDK copies the header `x-oauth-scopes` here. */
const withScopes = z.object({ response_metadata: z.object({ scopes: z.array(z.string()) }) });

/**
 * This check asks for a socket's address but opens no socket, because Slack would send that socket a share of a running
 * instance's events.
 */
export async function diagnoseSlack(env: Environment): Promise<Verdict> {
  const answer = await new SlackApi(env).call('auth.test');
  if (env.SLACK_APP_TOKEN) await checkTokens(env);
  else if (!env.SLACK_SIGNING_SECRET)
    return failed('Nothing can arrive: set SLACK_APP_TOKEN, or SLACK_SIGNING_SECRET for the Events API.');

  const taken = env.SLACK_APP_TOKEN
    ? 'Slack takes both tokens'
    : 'Slack takes the token (only an event from Slack can try SLACK_SIGNING_SECRET)';
  const granted = withScopes.safeParse(answer).data?.response_metadata.scopes;
  if (!granted) return untried(`${taken}, but did not list the app's scopes.`);
  const missing = manifest('').oauth_config.scopes.bot.filter((scope) => !granted.includes(scope));
  return missing.length > 0
    ? failed(`The app lacks ${missing.join(', ')}; add that under OAuth & Permissions, and install the app again.`)
    : ok(`${taken}, and the app has every scope.`);
}
