/** Changing a part of the settings, and undoing a version, while others may be changing other parts. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Request, Router } from 'express';
import { SETTINGS } from '../../domain/api/settings.js';
import { Problem, Refusal } from '../../domain/errors.js';
import type { IdsByName } from '../../domain/people/identify.js';
import { nameKey, personWithId } from '../../domain/people/people.js';
import { carryOver, editSettings, type SettingsEdit } from '../../domain/settings/edits.js';
import { READY_POLICIES } from '../../domain/settings/ready-policies.js';
import { renameIn, renameReferences } from '../../domain/settings/rename.js';
import type { Settings } from '../../domain/settings/settings.js';
import { storedValues } from '../../domain/settings/stored.js';
import { built } from '../../runtime/installation.js';
import type { Database, Slice } from '../../store/database.js';
import { callerOf, credentialOf } from '../auth.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';

const PROMPTS = built('prompts');

/** The shipped prompts, by their path under `prompts` in settings, such as "router" and "channels/slack". */
function shippedPrompts(): Record<string, string> {
  const files = readdirSync(PROMPTS, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.md'));
  return Object.fromEntries(files.map((name) => [name.slice(0, -3), readFileSync(join(PROMPTS, name), 'utf8')]));
}

async function textOf(tx: Slice<'settings'>, version: number): Promise<string> {
  const [row] = await tx.settings.versions(version + 1, 1);
  return version === 0 ? '' : found(row?.version === version ? row : undefined, 'version').yaml;
}

function orConflict(yaml: string | undefined, remedy: string): string {
  if (yaml === undefined) throw new Problem(409, `The same lines have been changed since. ${remedy}`);
  return yaml;
}

/** A new text, and whom its names mean where the change itself shows that. */
interface Edited {
  yaml: string;
  known?: IdsByName;
}

function editedInPart(settings: Settings, before: string, edit: SettingsEdit): Edited {
  const yaml = editSettings(before, edit);
  const rename = renameIn(settings, edit);
  return rename
    ? { yaml: renameReferences(yaml, settings, rename), known: { [nameKey(rename.to)]: rename.person.id } }
    : { yaml };
}

/** For an undo: each name that this version gave to someone else gets its earlier id, unless it has changed again. */
async function meaningsBefore(tx: Slice<'settings'>, version: number, earlier: number): Promise<IdsByName> {
  const [before, after] = [await tx.settings.idsIn(earlier), await tx.settings.idsIn(version)];
  const now = await tx.settings.idsIn((await tx.settings.newest()).version);
  return Object.fromEntries(
    Object.entries(before).filter(([name, id]) => after[name] !== id && now[name] === after[name]),
  );
}

export function settingsEditRoutes(
  db: Database<'settings' | 'tokens'>,
  { settingsFile }: { settingsFile?: string },
): Router {
  function change(request: Request, verb: string, edit: (yaml: string, tx: Slice<'settings'>) => Promise<Edited>) {
    const { id, name } = callerOf(request);
    const credential = credentialOf(request);
    return db.transaction(async (tx) => {
      const { yaml, known } = await edit((await tx.settings.newest()).yaml, tx);
      const saved = await tx.settings.save(yaml, `${name}${verb}`, {
        by: id,
        known,
        byPerson: credential !== undefined,
      });
      const { role } = personWithId(await tx.settings.whole(), id);
      if (credential && (role !== 'owner' || !(await tx.tokens.isValid(credential.id))))
        throw new Refusal('That would shut you out of the settings. Have another owner do it.');
      return saved;
    });
  }

  return routes(
    serve(SETTINGS.getSettingsDocument, async () => {
      const { version, yaml } = await db.read.settings.newest();
      return {
        version,
        yaml,
        values: storedValues(yaml),
        file: settingsFile ?? null,
        readyPolicies: Object.fromEntries(READY_POLICIES),
        shippedPrompts: shippedPrompts(),
      };
    }),

    serve(SETTINGS.editSettings, ({ body: edit, request }) =>
      change(request, '', async (yaml, tx) =>
        edit.op === 'rewrite'
          ? {
              yaml: orConflict(
                carryOver(await textOf(tx, edit.base), edit.yaml, yaml),
                'Copy your text, then start afresh.',
              ),
            }
          : editedInPart(await tx.settings.whole(), yaml, edit),
      ),
    ),

    serve(SETTINGS.undoSettings, ({ params: { version }, request }) =>
      change(request, `, undoing version ${version}`, async (yaml, tx) => {
        // The version before need not be `version - 1`, since a change that was rolled back leaves a gap.
        const [before] = await tx.settings.versions(version, 1);
        const undone = carryOver(await textOf(tx, version), before?.yaml ?? '', yaml);
        return {
          yaml: orConflict(undone, 'Undo the later versions first, or edit the YAML.'),
          known: await meaningsBefore(tx, version, before?.version ?? 0),
        };
      }),
    ),
  );
}
