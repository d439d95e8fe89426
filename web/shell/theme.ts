import { createStore } from '../data/store';

const THEMES = ['system', 'light', 'dark'] as const;
type Theme = (typeof THEMES)[number];

export const theme = createStore<Theme>('system');

export function setTheme(chosen: Theme): void {
  document.documentElement.dataset.theme = chosen;
  localStorage.setItem('theme', chosen);
  theme.set(chosen);
}

export const nextTheme = (): Theme => THEMES[(THEMES.indexOf(theme.get()) + 1) % THEMES.length]!;

setTheme(THEMES.find((each) => each === localStorage.getItem('theme')) ?? 'system');
