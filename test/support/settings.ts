/** What is said in the scope "dev" is judged, after a second's quiet, against the ready policy. */
export const OVERHEARING = {
  rules: [{ scope: 'dev', admit: 'candidate' }],
  policies: [{ name: 'silent-fix' }],
  candidates: { quiet: '1s' },
};
