/** What is said in the scope "dev" is judged, after a second's quiet, against the ready policy. */
export const OVERHEARING = {
  rules: [{ scope: 'dev', admit: 'candidate' }],
  policies: [{ name: 'silent-fix' }],
  candidates: { quiet: '1s' },
};

/** The usual people, with their ids on every channel. */
export const EVERYWHERE = [
  { name: 'Ada', role: 'owner', github: 'ada', slack: 'UADA', feishu: 'ou_ada', email: 'ada@example.test' },
  { name: 'Bo', github: 'bo', slack: 'UBO', feishu: 'ou_bo', email: 'bo@example.test' },
];
