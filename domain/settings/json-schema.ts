/** The settings as a JSON Schema, for editors. It cannot check rules that span keys, such as that names are unique. */
import { z } from 'zod';
import { settingsSchema } from './settings.js';
import { OTHER_FORMS } from './fields.js';

/** A key that gets its default before it is checked looks required in the schema, so it is taken off that list. */
function dropFilledIn({
  zodSchema,
  jsonSchema,
}: {
  zodSchema: unknown;
  jsonSchema: z.core.JSONSchema.BaseSchema;
}): void {
  if (!(zodSchema instanceof z.ZodObject)) return;
  const shape = zodSchema.shape as Record<string, z.ZodType>;
  jsonSchema.required = jsonSchema.required?.filter((key) => !shape[key]?.safeParse(undefined).success);
}

function withOtherForms(_key: string, node: unknown): unknown {
  if (typeof node !== 'object' || node === null || !(OTHER_FORMS in node)) return node;
  const { [OTHER_FORMS]: noted, ...main } = node as z.core.JSONSchema.BaseSchema;
  const forms = noted as z.core.JSONSchema.BaseSchema[];
  // Editors word their complaints better for a list of types than for alternatives.
  if (main.type && forms.every((form) => form.type)) return { ...main, type: [main, ...forms].map(({ type }) => type) };
  const { description, default: usual, ...rest } = main;
  return { description, default: usual, anyOf: [rest, ...forms] };
}

export function settingsJsonSchema(): object {
  // Draft 7 is the newest that the YAML language server fully knows.
  const { $schema, ...schema } = z.toJSONSchema(settingsSchema, {
    target: 'draft-7',
    io: 'input',
    override: dropFilledIn,
  });
  return { $schema, title: 'Super-agent settings', ...(JSON.parse(JSON.stringify(schema), withOtherForms) as object) };
}
