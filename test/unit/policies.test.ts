import { expect, test } from '@jest/globals';
import { given, givenStreams, stream } from 'tidemark/testing';
import { policyCoverage } from '../../modules/policies/coverage.js';
import { policy } from '../../modules/policies/policy.js';
import { foldEvent, readEventFor } from '../../src/domain/fold.js';

const { issuePolicy, lapseCoverage, submitEndorsement } = policy.commands;
const effectiveDate = '2024-03-01';
const lines = [
  { lineId: 'open', limit: '100.00' },
  { lineId: 'lapsed', limit: '50.00' },
];
const history = [
  { type: 'PolicyIssued', data: { lines } },
  { type: 'CoverageLapsed', data: { lineId: 'lapsed' } },
];
const issued = given(policy, history);
const submit = (lines, endorsementType = 'COVERAGE_INCREASE') =>
  submitEndorsement('P', { effectiveDate, endorsementType, lines });
const increase = {
  type: 'CoverageLimitIncreased',
  data: { lineId: 'open', effectiveDate, reasonCode: null, limitDelta: '1.00' },
};

test('each line is judged on what the lines before it leave', () => {
  const data = { lineId: 'lapsed', effectiveDate, reasonCode: null };
  issued
    .when(
      submit([
        { lineId: 'lapsed', endorsementType: 'COVERAGE_REINSTATE' },
        { lineId: 'lapsed', limitDelta: '10.00', reasonCode: '' },
        { lineId: 'lapsed', limitDelta: '60.00', endorsementType: 'COVERAGE_DECREASE' },
      ]),
    )
    .thenEvents([
      { type: 'CoverageReinstated', data: { ...data, limitDelta: null } },
      { type: 'CoverageLimitIncreased', data: { ...data, limitDelta: '10.00', reasonCode: '' } },
      { type: 'CoverageLimitDecreased', data: { ...data, limitDelta: '60.00' } },
    ]);
});

test.each([
  [{ lineId: 'other', limitDelta: '1.00' }, 'lineId', 'the policy has no such line'],
  [{ lineId: 'lapsed', limitDelta: '1.00' }, 'lineId', 'the line has lapsed; reinstate it first'],
  [{ lineId: 'open', endorsementType: 'COVERAGE_REINSTATE' }, 'lineId', 'the line has not lapsed'],
  [{ lineId: 'open' }, 'limitDelta', 'expected an amount of 0 or more'],
  [{ lineId: 'open', limitDelta: '-1.00' }, 'limitDelta', 'expected an amount of 0 or more'],
  [
    { lineId: 'open', limitDelta: '100.01', endorsementType: 'COVERAGE_DECREASE' },
    'limitDelta',
    'expected at most the limit of 100.00',
  ],
  [
    { lineId: 'open', limitDelta: `${'9'.repeat(30)}.00` },
    'limitDelta',
    `expected the limit to stay below 1${'0'.repeat(22)}.00`,
  ],
  [
    { lineId: 'lapsed', limitDelta: '1.00', endorsementType: 'COVERAGE_REINSTATE' },
    'limitDelta',
    'a reinstatement keeps the limit; add a line to change it',
  ],
  [
    { lineId: 'open', limitDelta: '1.00', reasonCode: 'x'.repeat(201) },
    'reasonCode',
    'expected at most 200 characters',
  ],
])('the verdict on a line that is not valid names its field (%#)', (line, field, reason) => {
  issued.when(submit([{ lineId: 'open', limitDelta: '0.00' }, line])).thenRefused({
    code: 'REJECTED',
    details: [
      { lineId: 'open', valid: true, field: null, reason: null },
      { lineId: line.lineId, valid: false, field: `lines[1].${field}`, reason },
    ],
  });
});

test("an unknown type that a line takes from its batch names the batch's field", () => {
  const reason = 'expected one of COVERAGE_INCREASE, COVERAGE_DECREASE, COVERAGE_REINSTATE';
  issued
    .when(submit([{ lineId: 'open', limitDelta: '1.00' }], 'MORE'))
    .thenRefused({ code: 'REJECTED', details: [{ lineId: 'open', valid: false, field: 'endorsementType', reason }] });
});

test('a policy is issued once, with distinct lines and no limit below zero', () => {
  const issue = (lines) => given(policy).when(issuePolicy('P', { lines }));
  issued.when(issuePolicy('P', { lines })).thenRefused({ code: 'REJECTED', reason: 'ALREADY_ISSUED' });
  issue([]).thenRefused({ code: 'BAD_USER_INPUT', field: 'lines' });
  issue([...lines, lines[0]]).thenRefused({ code: 'BAD_USER_INPUT', field: 'lines[2].lineId' });
  issue([{ lineId: 'a', limit: '-0.01' }]).thenRefused({ code: 'BAD_USER_INPUT', field: 'lines[0].limit' });
  issue(Array(1001).fill(lines[0])).thenRefused({ code: 'TOO_LARGE', field: 'lines' });
});

test('only an active line of an issued policy can lapse, and only an issued policy is endorsed', () => {
  issued.when(lapseCoverage('P', { lineId: 'lapsed' })).thenRefused({ code: 'REJECTED', reason: 'ALREADY_LAPSED' });
  issued.when(lapseCoverage('P', { lineId: 'other' })).thenRefused({ code: 'BAD_USER_INPUT', field: 'lineId' });
  given(policy)
    .when(lapseCoverage('P', { lineId: 'open' }))
    .thenRefused({ code: 'NOT_FOUND' });
  given(policy)
    .when(submit([{ lineId: 'open' }]))
    .thenRefused({ code: 'NOT_FOUND' });
});

test('folding an event looks at no line but its own, so an endorsement takes time linear in its lines', () => {
  const [first, second] = stream(policy, 'P', [history[0], increase]).map((raw) => readEventFor(policyCoverage, raw));
  const row = foldEvent(policyCoverage, undefined, first, 'P');
  const touched = [];
  row.data.lines = new Proxy(row.data.lines, { get: (lines, key) => (touched.push(key), lines[key]) });
  policyCoverage.handlers.get(second.type).fold(row.data, second.data, second, 'P');
  expect(touched).toEqual(['0']);
});

test('the audit catches a fold that applies an increase twice', () => {
  const { fold } = policyCoverage.handlers.get(increase.type);
  const twice = { fold: (row, ...rest) => fold(fold(row, ...rest), ...rest) };
  const buggy = { ...policyCoverage, handlers: new Map([...policyCoverage.handlers, [increase.type, twice]]) };
  expect(() => givenStreams(buggy, [stream(policy, 'P', [...history, increase])])).toThrow(
    'The audit of policy-coverage disagrees with the row P at lines[0].currentLimit.',
  );
});
