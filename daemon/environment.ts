import { delimiter } from 'node:path';

/** Commands get these and nothing else, because no list of secrets' names is ever complete. */
const PASSED_ON = new RegExp(
  `^(${[
    'PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_[A-Z]+|XDG_(CACHE|CONFIG|DATA|STATE)_HOME',
    // Where toolchains are installed.
    '(JAVA|CARGO|RUSTUP|ANDROID|GRADLE_USER|MAVEN|GEM|PNPM|VOLTA)_HOME|GO(PATH|ROOT|PROXY|FLAGS)|(PYENV|RBENV|DOTNET)_ROOT',
    '(NVM|ASDF|ASDF_DATA|MISE_DATA|DEVELOPER)_DIR|SDKROOT|HOMEBREW_PREFIX',
    // How to reach the network from here.
    '(HTTPS?|NO|ALL)_PROXY|(https?|no|all)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE',
  ].join('|')})$`,
);

export function inheritedEnvironment(): Record<string, string> {
  const entries = Object.entries(process.env).flatMap(([name, value]) =>
    value !== undefined && PASSED_ON.test(name) ? [[name, value]] : [],
  );
  // `npm start` puts Super-agent's own tools on the PATH, where they would pass for the project's. With "." on it, the
  // daemon itself would run a clone's programs.
  const path = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => folder.startsWith('/') && !/node_modules\/\.bin$|node-gyp-bin$/.test(folder));
  return { ...(Object.fromEntries(entries) as Record<string, string>), PATH: path.join(delimiter) };
}

/** In the sandbox, tools keep their caches in the Ticket's own home, so that no Ticket can poison another's. */
export function withoutOwnersCaches(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !/^(XDG_\w+|(CARGO|GRADLE_USER)_HOME|GOPATH)$/.test(name)),
  );
}

const NAME = 'Super-agent';
const EMAIL = 'super-agent@localhost';

/**
 * Nothing pages, colours, prompts or opens an editor, and git can commit with no set-up and without the person's key.
 */
export function commandEnvironment(): Record<string, string> {
  return {
    ...inheritedEnvironment(),
    TERM: 'dumb',
    NO_COLOR: '1',
    PAGER: 'cat',
    GIT_PAGER: 'cat',
    GIT_EDITOR: 'true',
    GIT_TERMINAL_PROMPT: '0',
    DEBIAN_FRONTEND: 'noninteractive',
    PYTHONUNBUFFERED: '1',
    GIT_AUTHOR_NAME: NAME,
    GIT_AUTHOR_EMAIL: EMAIL,
    GIT_COMMITTER_NAME: NAME,
    GIT_COMMITTER_EMAIL: EMAIL,
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'commit.gpgsign',
    GIT_CONFIG_VALUE_0: 'false',
  };
}
