export default async function stopSharedServers() {
  await Promise.all(globalThis.sharedServerStops.map((stop) => stop()));
}
