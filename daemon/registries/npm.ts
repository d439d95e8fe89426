/** The registries in npm's configuration, which pnpm and Yarn 1 share. */
import { dirname, join } from 'node:path';
import { parse } from 'ini';
import {
  type Address,
  type ConfigReader,
  type ToolConfig,
  type Login,
  parseAddress,
  referencesIn,
} from './registry.js';

interface Setting {
  value: string;
  source: string;
}
type Settings = Map<string, Setting>;

const PUBLIC = 'https://registry.npmjs.org/';
const ADDRESS = /^(@[\w.~-]+:)?registry$/;
/** npm stores a login under the registry's address without its scheme. Older versions took one with no address too. */
export const LOGIN = /^(?:(\/\/.+):)?(_authToken|_auth|username|_password)$/i;
/** The addresses of GitLab, Gitea, Forgejo, Artifactory and Nexus. */
const ONE_OF_SEVERAL_SERVICES = /\/(api|repository)\/./;
const isWanted = (key: string) => ADDRESS.test(key) || LOGIN.test(key) || key === 'cafile';

export const parseNpmrc = (text: string): [key: string, value: string][] =>
  Object.entries(parse(text)).filter((entry): entry is [string, string] => typeof entry[1] === 'string');

/**
 * Reads one .npmrc. In a project's file, variables are expanded only in a login's value, because the project could
 * otherwise show a command any variable by putting it in an address.
 */
function settingsIn(reader: ConfigReader, source: string, isProjects = false): Settings {
  const settings: Settings = new Map();
  for (const [written, text] of reader.file(source, parseNpmrc) ?? []) {
    if (isProjects && referencesIn(LOGIN.test(written) ? written : written + text).length > 0) continue;
    const key = reader.expand(written, source);
    const value = key && isWanted(key) && reader.expand(text, source);
    if (value) settings.set(key, { value: key === 'cafile' ? reader.path(value) : value, source });
  }
  return settings;
}

function settingsInVariables(reader: ConfigReader): Settings {
  const given = reader.variables(/^npm_config_((@.+:)?registry|cafile|\/\/.+|_auth(Token)?)$/i);
  return new Map(
    given.map(([source, value]) => {
      const key = source.slice('npm_config_'.length);
      return [key.startsWith('//') ? key : key.toLowerCase(), { value, source }];
    }),
  );
}

function loginOf(fields: Record<string, string>): Login | undefined {
  const decode = (text: string) => Buffer.from(text, 'base64').toString();
  if (fields._authtoken) return { token: fields._authtoken };
  if (fields._auth) {
    const [username = '', ...password] = decode(fields._auth).split(':');
    return { username, password: password.join(':') };
  }
  return fields.username && fields._password
    ? { username: fields.username, password: decode(fields._password) }
    : undefined;
}

const withoutScheme = (url: string) => url.replace(/^https?:/, '');

function registriesOf(settings: Settings): ToolConfig['registries'] {
  const authority = settings.get('cafile')?.value;
  const named = [...settings].flatMap(([key, { value, source }]) => {
    const address = ADDRESS.test(key) && parseAddress(value);
    return address ? { ...address, source } : [];
  });
  const usual = withoutScheme(parseAddress(settings.get('registry')?.value ?? PUBLIC)?.url ?? PUBLIC);

  const filed = new Map<string, { source: string; fields: Record<string, string> }>();
  for (const [key, { value, source }] of settings) {
    const [, place = usual, field] = LOGIN.exec(key) ?? [];
    const folder = place.replace(/\/*$/, '/');
    if (field) filed.set(folder, { source, fields: { ...filed.get(folder)?.fields, [field.toLowerCase()]: value } });
  }
  const logins = [...filed].flatMap(([place, { source, fields }]) => {
    // A login travels in the clear only to a registry that the owner reaches in that way.
    const isPlain = named.some(({ url }) => url.startsWith(`http://${place.split('/')[2]}/`));
    const url = parseAddress(`${isPlain ? 'http' : 'https'}:${place}`)?.url;
    const login = loginOf(fields);
    return url && login ? { url, source, authority, login } : [];
  });

  const others = named.flatMap(({ url, source, username, password }) => {
    if (username) return { url, source, authority, login: { username, password } };
    return logins.some((each) => url.startsWith(each.url)) ? [] : { url, source, authority };
  });
  return [...logins, ...others];
}

function addressesOf(settings: Settings, workspace?: string): ToolConfig['addresses'] {
  return [...settings].flatMap(([setting, { value }]) => {
    const url = ADDRESS.test(setting) && parseAddress(value)?.url;
    return url ? { tool: 'npm' as const, setting, url, workspace } : [];
  });
}

/**
 * People configure a login for a whole host so that npm sends it for files too. On a forge it would then open the
 * repositories as well, so there it is limited to the registries that the configuration names.
 */
function narrowed(registries: ToolConfig['registries'], addresses: Address[]): ToolConfig['registries'] {
  const named = [...new Set(addresses.map(({ url }) => url))];
  return registries.flatMap((registry) => {
    const below = named.filter((url) => url.startsWith(registry.url));
    if (!registry.login || !below.some((url) => ONE_OF_SEVERAL_SERVICES.test(url))) return registry;
    const hasNearerLogin = (url: string) =>
      registries.some((each) => each.login && url.startsWith(each.url) && each.url.length > registry.url.length);
    return below.filter((url) => !hasNearerLogin(url)).map((url) => ({ ...registry, url }));
  });
}

export function findForNpm(reader: ConfigReader, workspaces: string[]): ToolConfig {
  const pathIn = (name: string) => reader.variables(new RegExp(`^npm_config_${name}$`, 'i'))[0]?.[1];
  const prefix = pathIn('prefix') ?? dirname(dirname(process.execPath));
  const files = [
    ...settingsIn(reader, pathIn('globalconfig') ?? join(prefix, 'etc', 'npmrc')),
    ...settingsIn(reader, pathIn('userconfig') ?? reader.path('~/.npmrc')),
  ];
  const variables = settingsInVariables(reader);
  const own = new Map([...files, ...variables]);
  const projects = workspaces.map((folder) => ({ folder, settings: settingsIn(reader, join(folder, '.npmrc'), true) }));
  const merged = [own, ...projects.map(({ settings }) => new Map([...files, ...settings, ...variables]))];
  const addresses = [...addressesOf(own), ...projects.flatMap(({ folder, settings }) => addressesOf(settings, folder))];
  return {
    registries: narrowed(merged.flatMap(registriesOf), addresses),
    authority: own.get('cafile')?.value,
    addresses,
  };
}
