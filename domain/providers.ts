/** The providers that the first run offers. Any other that speaks OpenAI's API counts as a local server. */
import { z } from 'zod';

export const provider = z.object({
  name: z.string(),
  baseUrl: z.string().describe('For a local server, only a suggestion.'),
  keysAt: z.string().optional().describe('Where a key is to be had. A local server may need none.'),
  model: z.string().optional().describe('A suggestion.'),
});

export const PROVIDERS: z.infer<typeof provider>[] = [
  {
    name: 'DeepSeek',
    baseUrl: 'https://api.deepseek.com',
    keysAt: 'https://platform.deepseek.com/api_keys',
    model: 'deepseek-flash',
  },
  {
    name: 'OpenAI',
    baseUrl: 'https://api.openai.com/v1',
    keysAt: 'https://platform.openai.com/api-keys',
    model: 'gpt-5.5',
  },
  {
    name: 'OpenRouter',
    baseUrl: 'https://openrouter.ai/api/v1',
    keysAt: 'https://openrouter.ai/settings/keys',
    model: 'openai/gpt-5.5',
  },
  { name: 'A local server', baseUrl: 'http://127.0.0.1:11434/v1' },
];
