/** The owner's policy: what may happen on this machine. Nothing that the server sends can change it. */
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { z } from 'zod';
import { host } from '../../domain/approvals.js';
import { duration, list, named, section, span, word } from '../../domain/settings-fields.js';

const REGISTRIES = [
  ...['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'jsr.io', 'npm.jsr.io', 'nodejs.org'],
  ...['pypi.org', 'files.pythonhosted.org', 'conda.anaconda.org'],
  ...['crates.io', 'index.crates.io', 'static.crates.io', 'proxy.golang.org', 'sum.golang.org'],
  ...['rubygems.org', 'index.rubygems.org', 'repo.packagist.org', 'api.nuget.org'],
  ...['repo.maven.apache.org', 'repo1.maven.org', 'plugins.gradle.org', 'plugins-artifacts.gradle.org'],
];

export const isRegistry = (name: string): boolean => REGISTRIES.includes(name);

const path = z
  .string('expected a path; write "~" in quotes')
  .regex(/^(\/|~$|~\/)/, 'expected a path that starts with / or ~/')
  .refine((given) => !given.includes('*'), 'expected a file or a folder, not a pattern')
  .transform((given) => resolve(given.replace(/^~/, () => homedir())));

const variable = z.string().regex(/^[A-Za-z_]\w*$/, "expected a variable's name, such as GITHUB_TOKEN");

const secret = z
  .strictObject({
    name: variable,
    value: z.string().optional(),
    file: path.optional(),
    hosts: z.array(host).min(1),
    ask: z.boolean().default(false),
  })
  .refine(({ value, file }) => (value === undefined) !== (file === undefined), 'needs either a value or a file');

export const policySchema = section({
  workspaces: list(path),
  labels: list(word),
  people: z.union([z.literal('everyone'), z.array(word)], 'expected a list of names, or everyone').optional(),
  speculation: z.boolean().optional(),
  guests: z.boolean().default(false),
  uncommitted: z.boolean().default(true),

  sandbox: z.preprocess(
    (value) => (typeof value === 'boolean' ? (value ? 'on' : 'off') : value),
    z.enum(['on', 'off']).default('on'),
  ),
  read: list(path),
  write: list(path),
  deny: list(path),
  hosts: z
    .preprocess((value) => (value === undefined ? ['registries'] : value), list(host))
    .transform((hosts) => hosts.flatMap((each) => (each === 'registries' ? REGISTRIES : each))),
  sockets: z.boolean().default(false),
  env: z.preprocess(
    (value) => value ?? {},
    z.record(variable, z.union([z.string(), z.number(), z.boolean()]).transform(String)),
  ),
  secrets: named(secret, 'secrets'),

  ask: z.union([z.literal('always'), list(word)], 'expected a list of words in commands, or always').default([]),
  approvals: z.enum(['machine', 'server', 'never']).default('machine'),
  approvers: z.array(word).optional(),
  approvalTime: duration.prefault('12h'),

  jobTime: duration.prefault('24h'),
  keep: span.prefault('14d'),
});

export type PolicyDocument = z.infer<typeof policySchema>;
