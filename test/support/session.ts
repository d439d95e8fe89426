import type { Agent } from './agent.js';

/** What a browser sends with a request of the dashboard's own. */
export const OWN_PAGE = { 'sec-fetch-site': 'same-origin' };

export async function signInLink(agent: Agent, name?: string, token?: string): Promise<string> {
  return (await agent.api<{ url: string }>('POST', '/sign-in-links', { name }, token)).url;
}

export function tradeLink(agent: Agent, link: string, headers: Record<string, string> = OWN_PAGE): Promise<Response> {
  const body = JSON.stringify({ secret: new URL(link).hash.slice(1) });
  return agent.request('/v1/session', { method: 'POST', headers, body });
}

/** Signs in without a browser, and returns a way to call the API with the cookie. */
export async function sessionFrom(agent: Agent, link: string) {
  const [cookie = ''] = (await tradeLink(agent, link)).headers.get('set-cookie')!.split(';');
  return (method: string, path: string, body?: object, headers: Record<string, string> = OWN_PAGE) =>
    agent.request(`/v1${path}`, { method, headers: { cookie, ...headers }, body: JSON.stringify(body) });
}
