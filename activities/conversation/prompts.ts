import { readFileSync } from 'node:fs';

const read = (name: string) => readFileSync(new URL(`../../prompts/${name}.md`, import.meta.url), 'utf8');
const PROMPTS = { router: read('router'), worker: read('worker') };

/** Fills `{{name}}` in one pass, so that a value is never taken for a placeholder. */
export function renderPrompt(prompt: keyof typeof PROMPTS, values: Record<string, string>): string {
  return PROMPTS[prompt].replace(/\{\{(\w+)\}\}/g, (_placeholder, name: string) => {
    const value = values[name];
    if (value === undefined) throw new Error(`prompts/${prompt}.md uses {{${name}}}, which has no value.`);
    return value;
  });
}
