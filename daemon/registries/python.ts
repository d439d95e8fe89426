/** The package indexes in the configuration of pip and uv. */
import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { type Address, type ConfigReader, type ToolConfig, type Login, parseAddress } from './registry.js';

interface Index extends Pick<Address, 'tool' | 'setting'> {
  given: string;
  source: string;
  login?: Login;
}

const words = (text = '') => text.split(/\s+/).filter(Boolean);
const configFolder = (reader: ConfigReader) => reader.variable('XDG_CONFIG_HOME') ?? reader.path('~/.config');

/** Python's own dialect of INI: a value goes on in indented lines, and a `#` within a line starts no comment. */
function parsePipConf(text: string): [key: string, value: string][] {
  const sections = text
    .replace(/^[ \t]*[#;].*$/gm, '')
    .replace(/\s*\n[ \t]+(?![\w-]+\s*=|[[\s])/g, ' ')
    .split(/^\s*(?=\[)/m);
  return ['[global]', '[install]']
    .flatMap((name) => sections.filter((section) => section.startsWith(name)))
    .flatMap((section) => [...section.matchAll(/^\s*(?:--)?([\w-]+)[ \t]*[=:](.*)$/gm)])
    .map(([, key = '', value = '']) => [key.toLowerCase().replaceAll('_', '-'), value.trim()]);
}

/** Reads pip's settings in pip's own order: a later file wins, and variables win over all files. */
function pipSettings(reader: ConfigReader): Map<string, { value: string; source: string }> {
  const folders = [
    ...['/etc/xdg/pip', '/etc', '/Library/Application Support/pip', reader.path('~/.pip')],
    ...[join(configFolder(reader), 'pip'), reader.path('~/Library/Application Support/pip')],
    reader.variable('VIRTUAL_ENV') ?? reader.variable('CONDA_PREFIX'),
  ];
  const chosen = reader.variable('PIP_CONFIG_FILE');
  const files = chosen === '/dev/null' ? [] : [...folders.map((folder) => folder && join(folder, 'pip.conf')), chosen];
  return new Map([
    ...files.flatMap((source = '') =>
      (reader.file(source, parsePipConf) ?? []).map(([key, value]) => [key, { value, source }] as const),
    ),
    ...reader
      .variables(/^PIP_((EXTRA_)?INDEX_URL|CERT)$/)
      .map(([source, value]) => [source.slice(4).toLowerCase().replaceAll('_', '-'), { value, source }] as const),
  ]);
}

const uvIndexes = z.object({ 'index-url': z.string().optional(), 'extra-index-url': z.array(z.string()).default([]) });
const uvToml = uvIndexes.extend({
  pip: uvIndexes.optional(),
  index: z
    .array(
      z.object({
        name: z.string().optional(),
        url: z.string(),
        default: z.boolean().optional(),
        explicit: z.boolean().optional(),
      }),
    )
    .default([]),
});

/** Lists uv's indexes in uv's own order, in which the first wins. */
function indexesOfUv(reader: ConfigReader): Index[] {
  function index(setting: string, given: string, source: string, name?: string): Index {
    const part = (which: string) =>
      name && reader.variable(`UV_INDEX_${name.toUpperCase().replace(/\W/g, '_')}_${which}`);
    const [username = '', password] = [part('USERNAME'), part('PASSWORD')];
    return { tool: 'uv', setting, given, source, ...(password && { login: { username, password } }) };
  }
  const inVariables = reader
    .variables(/^UV_(DEFAULT_INDEX|INDEX_URL|INDEX|EXTRA_INDEX_URL)$/)
    .flatMap(([source, value]) =>
      words(value).map((word) => {
        const [, name, given = word] = /^([\w.-]+)=(.*)$/.exec(word) ?? [];
        return index(/^UV_(DEFAULT_INDEX|INDEX_URL)$/.test(source) ? 'default' : 'extra', given, source, name);
      }),
    );
  const inFiles = [join(configFolder(reader), 'uv', 'uv.toml'), '/etc/uv/uv.toml'].flatMap((source) => {
    const file = reader.file(source, (text) => uvToml.parse(parseToml(text)));
    return [
      ...(file?.index ?? []).map((each) =>
        index(each.default ? 'default' : each.explicit ? 'explicit' : 'extra', each.url, source, each.name),
      ),
      ...[file, file?.pip].flatMap((section) => [
        ...words(section?.['index-url']).map((url) => index('default', url, source)),
        ...(section?.['extra-index-url'] ?? []).map((url) => index('extra', url, source)),
      ]),
    ];
  });
  return [...inVariables, ...inFiles];
}

/** The `default` entry is left out, since its login was not written down for any one registry. */
function parseNetrc(text: string): Map<string, Login> {
  const tokens = (text.replace(/^\s*#.*$/gm, '').match(/"(\\.|[^"\\])*"|\S+/g) ?? []).map((token) =>
    /^".*"$/.test(token) ? token.slice(1, -1).replace(/\\(.)/g, '$1') : token,
  );
  const logins = new Map<string, Login>();
  let entry = { username: '', password: '' };
  while (tokens.length > 0) {
    const keyword = tokens.shift();
    if (keyword === 'machine' || keyword === 'default') entry = { username: '', password: '' };
    if (keyword === 'machine') logins.set(tokens.shift()?.toLowerCase() ?? '', entry);
    if (keyword === 'login' || keyword === 'user') entry.username = tokens.shift() ?? '';
    if (keyword === 'password') entry.password = tokens.shift() ?? '';
  }
  return logins;
}

export function findForPython(reader: ConfigReader): ToolConfig {
  const pip = pipSettings(reader);
  const indexes: Index[] = [
    ...['index-url', 'extra-index-url'].flatMap((setting) => {
      const { value, source = '' } = pip.get(setting) ?? {};
      return words(value).map((given) => ({ tool: 'pip' as const, setting, given, source }));
    }),
    ...indexesOfUv(reader),
  ];
  const netrc = indexes.length > 0 && reader.file(reader.variable('NETRC') ?? reader.path('~/.netrc'), parseNetrc);
  const authority = pip.has('cert') ? reader.path(pip.get('cert')!.value) : undefined;

  const found: ToolConfig = { registries: [], addresses: [], authority };
  for (const { tool, setting, given, source, login: byName } of indexes) {
    const address = parseAddress(reader.expand(given, source) ?? '');
    if (!address) continue;
    const { url, username, password } = address;
    const { host, hostname } = new URL(url);
    const saved = netrc ? (netrc.get(host) ?? netrc.get(hostname)) : undefined;
    const inAddress = username || password ? { username, password } : undefined;
    const login = password ? inAddress : (byName ?? saved ?? inAddress);
    // An index keeps its files beside its `simple` folder.
    found.registries.push({ url: url.replace(/\/\+?simple\/$/, '/'), source, authority, login });
    found.addresses.push({ tool, setting, url });
  }
  return found;
}
