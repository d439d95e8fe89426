/** Changing a part of the settings, and undoing a version, while others may be changing other parts. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Request, Router } from 'express';
import { parse } from 'yaml';
import { SETTINGS } from '../../domain/api/settings.js';
import { Problem, Refusal } from '../../domain/errors.js';
import { READY_POLICIES } from '../../domain/settings/policies.js';
import { carryOver, editSettings } from '../../domain/settings/edits.js';
import { built } from '../../runtime/installation.js';
import type { Database, Slice } from '../../store/database.js';
import { callerOf, credentialOf, holderOf } from '../auth.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';

const PROMPTS = built('prompts');

/** By their path under `prompts` in settings, such as "router" and "channels/slack". */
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

export function settingsEditRoutes(db: Database<'settings'>, { settingsFile }: { settingsFile?: string }): Router {
  function change(request: Request, verb: string, edit: (yaml: string, tx: Slice<'settings'>) => Promise<string>) {
    const { name } = callerOf(request);
    const credential = credentialOf(request);
    return db.transaction(async (tx) => {
      const yaml = await edit((await tx.settings.newest()).yaml, tx);
      const saved = await tx.settings.save(yaml, `${name}${verb}`, name);
      if (credential && holderOf(await tx.settings.current(), credential).role !== 'owner')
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
        values: (parse(yaml) as unknown) ?? {},
        file: settingsFile ?? null,
        readyPolicies: Object.fromEntries(READY_POLICIES),
        shippedPrompts: shippedPrompts(),
      };
    }),

    serve(SETTINGS.editSettings, ({ body: edit, request }) =>
      change(request, '', async (yaml, tx) =>
        edit.op === 'rewrite'
          ? orConflict(carryOver(await textOf(tx, edit.base), edit.yaml, yaml), 'Copy your text, then start afresh.')
          : editSettings(yaml, edit),
      ),
    ),

    serve(SETTINGS.undoSettings, ({ params: { version }, request }) =>
      change(request, `, undoing version ${version}`, async (yaml, tx) => {
        // Numbers may be missing, where a change was rolled back.
        const [before] = await tx.settings.versions(version, 1);
        const undone = carryOver(await textOf(tx, version), before?.yaml ?? '', yaml);
        return orConflict(undone, 'Undo the later versions first, or edit the YAML.');
      }),
    ),
  );
}
