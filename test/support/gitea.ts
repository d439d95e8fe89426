/** A real Gitea of the test's own, on loopback, with the organisation "acme". */
import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll } from '@jest/globals';
import { Agent } from './agent.js';
import { git, repository } from './files.js';
import { HOOK_SECRET } from './github.js';
import { freePorts, Process, unprivileged } from './processes.js';
import { until } from './wait.js';

/** Ada administers it, Bo and Cy can write, Mallory is a stranger, and the agent is "robot". */
const USERS = ['bo', 'cy', 'mallory', 'robot'];
/** What the docs ask for. */
const AGENTS_SCOPES = 'write:repository,write:issue,read:user';

export async function startGitea() {
  const program = process.env
    .PATH!.split(delimiter)
    .map((each) => join(each, 'gitea'))
    .find((path) => existsSync(path));
  if (!program) throw new Error('This suite needs Gitea: install it, and put gitea on the PATH.');
  const folder = mkdtempSync(join(tmpdir(), 'sa-gitea-'));
  const port = await freePorts();
  const url = `http://127.0.0.1:${port}`;
  const settings = [
    ...[
      '[server]',
      'HTTP_ADDR = 127.0.0.1',
      `HTTP_PORT = ${port}`,
      `ROOT_URL = ${url}/`,
      'DISABLE_SSH = true',
      'OFFLINE_MODE = true',
      'LFS_START_SERVER = true',
    ],
    ...['[database]', 'DB_TYPE = sqlite3', 'SQLITE_JOURNAL_MODE = WAL', 'SQLITE_TIMEOUT = 20000'],
    ...['[security]', 'INSTALL_LOCK = true', '[log]', 'LEVEL = Warn'],
    ...['[indexer]', 'ISSUE_INDEXER_TYPE = db'],
    ...['[picture]', 'DISABLE_GRAVATAR = true', 'ENABLE_FEDERATED_AVATAR = false'],
    ...['[cron.update_checker]', 'ENABLED = false', '[webhook]', 'ALLOWED_HOST_LIST = loopback'],
  ];
  const config = join(folder, 'app.ini');
  writeFileSync(config, settings.join('\n'));
  const user = unprivileged(folder, config);
  // Each push starts the program three more times as a hook, and a fifth of each start would go to collecting garbage.
  const options = {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, USER: user ? 'nobody' : process.env.USER, GOGC: '400' },
    ...user,
  };
  const command = ['--work-path', folder, '--config', config];
  const run = (...args: string[]) =>
    execFileSync(program, [...command, ...args], { ...options, encoding: 'utf8' })
      .trim()
      .split('\n')
      .at(-1)!;
  const tokenOf = (name: string, scopes: string) =>
    run('admin', 'user', 'generate-access-token', '-u', name, '--scopes', scopes, '--raw');
  const account = (name: string) => ({
    username: name,
    password: 'sample-password',
    email: `${name}@example.test`,
    must_change_password: false,
  });

  run('migrate');
  run(
    'admin',
    'user',
    'create',
    '--admin',
    '--username',
    'ada',
    '--password',
    'sample-password',
    '--email',
    'ada@example.test',
    '--must-change-password=false',
  );
  const admin = tokenOf('ada', 'all');
  const server = new Process([program, ...command, 'web'], options);
  afterAll(async () => {
    await server.stop('SIGKILL');
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  await until('Gitea to answer', () =>
    fetch(`${url}/api/healthz`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );

  async function api<T = Record<string, unknown>>(as: string, method: string, path: string, body?: object): Promise<T> {
    const headers = { authorization: `token ${admin}`, sudo: as, 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
    return (text && JSON.parse(text)) as T;
  }
  for (const name of USERS) await api('ada', 'POST', '/admin/users', account(name));
  await api('ada', 'POST', '/orgs', { username: 'acme' });
  const token = tokenOf('robot', AGENTS_SCOPES);

  let made = 0;
  /** A new repository with these files, and a person's checkout of it. */
  async function addRepository(
    files: Record<string, string>,
    hook?: { agent: Agent; type?: string },
    isPrivate = false,
  ) {
    const name = `acme/shop-${++made}`;
    const ask = <T = Record<string, unknown>>(as: string, method: string, path: string, body?: object) =>
      api<T>(as, method, `/repos/${name}${path}`, body);
    await api('ada', 'POST', '/orgs/acme/repos', {
      name: name.split('/')[1],
      default_branch: 'main',
      private: isPrivate,
    });
    for (const each of ['bo', 'cy']) await ask('ada', 'PUT', `/collaborators/${each}`, { permission: 'write' });
    await ask('ada', 'PUT', '/collaborators/robot', { permission: 'write' });
    const checkout = repository(files);
    git(checkout, 'remote', 'add', 'origin', `http://ada:${admin}@127.0.0.1:${port}/${name}.git`);
    git(checkout, 'push', '--quiet', 'origin', 'main');
    await until('Gitea to see the push', async () => !(await ask('ada', 'GET', '')).empty);
    if (hook) {
      const config = {
        url: `http://127.0.0.1:${hook.agent.port}/webhooks/github`,
        content_type: hook.type ?? 'json',
        secret: HOOK_SECRET,
      };
      await ask('ada', 'POST', '/hooks', {
        type: 'gitea',
        active: true,
        config,
        events: ['push', 'issues', 'pull_request', 'status'],
      });
    }

    return {
      name,
      checkout,
      ask,
      tipOf: (branch: string) => git(checkout, 'ls-remote', 'origin', `refs/heads/${branch}`).split('\t')[0]!,
      /** Ada adds a line to a file, on a branch that is there or that starts from `from`. */
      push(branch: string, file: string, line: string, from = branch): string {
        git(checkout, 'fetch', '--quiet', 'origin');
        git(checkout, 'checkout', '--quiet', '--detach', `origin/${from}`);
        appendFileSync(join(checkout, file), `${line}\n`);
        git(checkout, 'add', '.');
        git(checkout, 'commit', '--message', line);
        git(checkout, 'push', '--quiet', 'origin', `HEAD:refs/heads/${branch}`);
        return git(checkout, 'rev-parse', 'HEAD');
      },
      comments: (number: number) =>
        ask<{ id: number; body: string; user: { login: string } }[]>('ada', 'GET', `/issues/${number}/comments`),
      async inlineComments(number: number) {
        const reviews = await ask<{ id: number }[]>('ada', 'GET', `/pulls/${number}/reviews`);
        const lists = reviews.map(({ id }) =>
          ask<{ id: number; body: string; path: string; position: number }[]>(
            'ada',
            'GET',
            `/pulls/${number}/reviews/${id}/comments`,
          ),
        );
        return (await Promise.all(lists)).flat();
      },
      /** Gitea checks a pull request in the background after each push, and will not merge it until then. */
      mergeable: (number: number) =>
        until(
          'Gitea to find it mergeable',
          async () => (await ask('ada', 'GET', `/pulls/${number}`)).mergeable === true,
        ),
    };
  }

  return {
    url,
    token,
    addRepository,
    env: { GITHUB_API_URL: `${url}/api/v1`, GITHUB_TOKEN: token, GITHUB_WEBHOOK_SECRET: HOOK_SECRET },
  };
}
