#!/usr/bin/env node
// The built code requires packages that are ES modules.
if (!process.features.require_module) {
  console.error(`Super-agent needs Node 20 from 20.19 on, or 22.12 or later; this is ${process.version}.`);
  process.exit(1);
}
await import('../dist/cli/main.js');
