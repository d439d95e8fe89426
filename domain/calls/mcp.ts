import { z } from 'zod';
import { word } from '../settings/fields.js';

/** Settings are stored and shown, so a secret stands in them only as `${MCP_…}`. No other variable can be named. */
export const MCP_VARIABLE = /\$\{(MCP_\w+)\}/g;

// YAML reads `8080` and `true` as a number and a boolean, though a program's arguments are text.
const text = z
  .union([z.string().max(4000), z.number(), z.boolean()])
  .transform(String)
  .refine(
    (value) => !value.replace(MCP_VARIABLE, '').includes('${'),
    'only variables whose names start with MCP_ can be used here',
  );

export const mcpServer = z
  .strictObject({
    name: word.refine((name) => /^[\w-]{1,24}$/.test(name), 'expected up to 24 letters, digits, "_" and "-"'),
    command: text.optional(),
    args: z.array(text).max(100).default([]),
    env: z.record(z.string(), text).default({}),
    url: text
      .refine((url) => /^(https?:\/\/|\$\{)/.test(url), 'expected an address that starts with http:// or https://')
      .optional(),
    headers: z.record(z.string(), text).default({}),
    /** If set, Workers are offered only these of the server's tools. */
    tools: z.array(word).optional(),
  })
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), 'needs either a command or a url');

export type McpServer = z.infer<typeof mcpServer>;
