import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { admit } from '../../domain/messages/admission.js';
import { settingsSchema } from '../../domain/settings/settings.js';
import type { Incoming } from '../../domain/messages/triggers.js';
import { check } from '../support/property.js';

const traits = {
  channel: fc.constantFrom('web', 'slack'),
  scope: fc.constantFrom('dev', 'ops'),
  event: fc.constantFrom('message', 'review'),
  bot: fc.boolean(),
  addressed: fc.boolean(),
};
const name = fc.constantFrom('Ada', 'Bo');
const rule = fc.record(
  {
    ...traits,
    author: name,
    role: fc.constantFrom('owner', 'member', 'guest'),
    admit: fc.constantFrom('request', 'candidate', 'ignore'),
  },
  { requiredKeys: ['admit'] },
);
const rules = fc.array(rule, { maxLength: 6 });
const from = (...roles: Incoming['author']['role'][]): fc.Arbitrary<Incoming> =>
  fc.record({
    ...traits,
    author: fc.record({ name, role: fc.constantFrom(...roles) }),
    text: fc.string(),
  });
const settings = (rules: object[], guests = false) =>
  settingsSchema.parse({ rules, policies: [{ name: 'silent-fix', guests }] });

test('no rule makes a request of what a guest or a bot says', () => {
  check(
    fc.property(rules, from('guest', 'bot'), fc.boolean(), fc.boolean(), (rules, message, guests, followed) => {
      expect(admit(settings(rules, guests), message, followed).kind).not.toBe('request');
    }),
  );
});

test('guests are ignored unless a policy listens to them', () => {
  check(
    fc.property(rules, from('guest'), fc.boolean(), (rules, message, followed) => {
      expect(admit(settings(rules), message, followed).kind).toBe('ignored');
    }),
  );
});

test('the first rule that a member fits decides, and the reason names it', () => {
  check(
    fc.property(rules, from('owner', 'member'), (rules, message) => {
      const facts: Record<string, unknown> = { ...message, author: message.author.name, role: message.author.role };
      const first = rules.findIndex(({ admit, ...wanted }) =>
        Object.entries({ ...(admit === 'candidate' && { addressed: false }), ...wanted }).every(
          ([trait, value]) => facts[trait] === value,
        ),
      );
      const { kind, why } = admit(settings(rules), message, false);
      if (first === -1) return void expect(kind).toBe(message.addressed ? 'request' : 'ignored');
      expect(kind).toBe(rules[first]!.admit.replace('ignore', 'ignored'));
      expect(why).toBe(`rule ${first + 1} matched`);
    }),
    1000,
  );
});

test('what a message says has no bearing on its admission', () => {
  check(
    fc.property(rules, from('owner', 'member', 'guest', 'bot'), fc.string(), (rules, message, text) => {
      const given = settings(rules, true);
      expect(admit(given, { ...message, text }, false)).toEqual(admit(given, message, false));
    }),
  );
});
