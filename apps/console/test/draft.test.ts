import fc from 'fast-check';
import { expect, test } from 'vitest';
import { requestOf, textAt, withText, withValue } from '../src/submit/draft.ts';

test('a draft keeps what has no field, and leaves out empty fields', () => {
  let draft = withText({ variants: { plain: {} }, name: 'old' }, ['name'], ' 12 ', 'text');
  draft = withText(draft, ['config', 'training', 'epochs'], '', 'yaml');
  draft = withText(draft, ['parameters', 'network.hidden', 'values'], '8, 16', 'list');
  draft = withText(draft, ['tags'], '2027, a: b,', 'texts');
  expect(requestOf(draft)).toEqual({
    variants: { plain: {} },
    name: '12',
    parameters: { 'network.hidden': { values: [8, 16] } },
    tags: ['2027', 'a: b'],
  });
  expect(() => requestOf(withText(draft, ['seeds'], '[1,', 'yaml'))).toThrow(/^seeds is not valid/);
});

test("a field's text stands for the value that it shows", () => {
  const scalar = fc.oneof(fc.string(), fc.double({ noNaN: true }), fc.boolean(), fc.constant(null));
  const valueAndNotation = fc.oneof(
    fc.tuple(scalar, fc.constant('yaml')),
    fc.tuple(fc.array(scalar, { minLength: 1 }), fc.constantFrom('yaml', 'list')),
  );
  fc.assert(
    fc.property(valueAndNotation, ([value, notation]: any) => {
      const text = textAt(withValue({}, ['key'], value), ['key'], notation);
      expect(requestOf(withText({}, ['key'], text, notation))).toEqual({ key: value });
    }),
    { seed: 1 },
  );
});
