import { editSettings, type SettingsEdit } from '../../domain/settings/edits.js';
import type { Settings } from '../../domain/settings/settings.js';
import { parseStoredSettings, storedValues } from '../../domain/settings/stored.js';
import { type Variables, withoutBlanks } from '../../runtime/env-file.js';
import { type Environment, parseEnvironment } from '../../runtime/environment.js';

type Value = Extract<SettingsEdit, { op: 'set' }>['value'];

/** What `init` has gathered so far. Each change makes a new one, so a step that fails leaves nothing behind. */
export class Draft {
  readonly settings: Settings;
  readonly env: Environment;

  /** Throws a Refusal if the settings or the variables have a mistake. */
  constructor(
    private readonly base: Environment,
    readonly yaml: string,
    readonly keys: Record<string, string | undefined> = {},
  ) {
    this.settings = parseStoredSettings(yaml);
    const before = Object.entries(base).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, String(value)]],
    );
    this.env = parseEnvironment(withoutBlanks({ ...(Object.fromEntries(before) as Variables), ...keys }));
  }

  /** Whoever runs `init` is the instance's owner. */
  get owner() {
    return this.settings.people.find(({ role }) => role === 'owner');
  }

  withKeys(keys: Draft['keys']): Draft {
    return new Draft(this.base, this.yaml, { ...this.keys, ...keys });
  }

  append(list: keyof Settings, value: Value): Draft {
    return new Draft(this.base, editSettings(this.yaml, { op: 'append', path: [list], value }), this.keys);
  }

  /** Links the owner's identity on a channel. An empty one changes nothing. */
  withIdentity(channel: 'github' | 'slack' | 'feishu' | 'email', value: string): Draft {
    if (!value) return this;
    const index = this.settings.people.indexOf(this.owner!);
    const was = (storedValues(this.yaml) as { people: Record<string, Value>[] }).people[index]![channel];
    const yaml = editSettings(this.yaml, { op: 'set', path: ['people', index, channel], value, was });
    return new Draft(this.base, yaml, this.keys);
  }
}
