// Preloaded where providers are offered by name, so that not even a failing test can reach a real one.
const { fetch: realFetch } = globalThis;
globalThis.fetch = (input, init) =>
  new URL(input.url ?? input).hostname === '127.0.0.1'
    ? realFetch(input, init)
    : Promise.reject(new TypeError('Tests reach only loopback.'));
