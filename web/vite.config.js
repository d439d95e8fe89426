import { defineConfig } from 'vite';

export default defineConfig({
  build: {
    outDir: '../dist/web',
    emptyOutDir: true,
    // The content security policy allows no data: address.
    assetsInlineLimit: 0,
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
  },
});
