import { expect, test } from '@jest/globals';
import { readSettings } from '../../src/app/settings.js';
import { addressReader } from '../../src/gateway/addresses.js';

const request = (remoteAddress: string | undefined, forwarded?: string): any => ({
  socket: { remoteAddress },
  headers: { 'x-forwarded-for': forwarded },
});

test.each<[string, string | undefined, string | undefined, string]>([
  ['a stranger cannot claim another address', '192.0.2.1', '198.51.100.7', '192.0.2.1'],
  ['a trusted proxy names its client', '10.0.0.1', '198.51.100.7', '198.51.100.7'],
  ['what the client wrote before that is ignored', '10.0.0.1', '10.9.9.9, 198.51.100.7', '198.51.100.7'],
  ['a chain of trusted proxies is followed', '::ffff:10.0.0.1', '198.51.100.7, 10.0.0.2:80', '198.51.100.7'],
  ['a port is no part of an address', '10.0.0.1', '198.51.100.7:50123', '198.51.100.7'],
  ['text that is no address counts as the proxy', '10.0.0.1', 'unknown', '10.0.0.1'],
  ['IPv4 is the same on a socket of IPv6', '::ffff:192.0.2.1', undefined, '192.0.2.1'],
  ['IPv6 goes by its /64', '2001:db8:0:1:a:b:c:d', undefined, '2001:db8:0:1::/64'],
  ['forwarded IPv6 goes by its /64', '10.0.0.1', '[2001:DB8::1:0:0:0:9]:443', '2001:db8:0:1::/64'],
  ['a connection with no address is not believed', undefined, '198.51.100.7', 'an unknown address'],
])('%s', (_, peer, forwarded, expected) => {
  expect(addressReader(['10.0.0.0/8'])(request(peer, forwarded))).toBe(expected);
});

test('no proxy is trusted unless it is named', () => {
  expect(addressReader([])(request('127.0.0.1', '198.51.100.7'))).toBe('127.0.0.1');
});

const servers = { MONGODB_URI: 'mongodb://db', KAFKA_BROKERS: 'kafka:9092' };

test('TRUSTED_PROXIES takes addresses, ranges and kinds of address', () => {
  const { admission } = readSettings({ ...servers, TRUSTED_PROXIES: '10.0.0.1, fd00::/8,loopback' });
  expect(admission.trustedProxies).toEqual(['10.0.0.1', 'fd00::/8', 'loopback']);
});

test.each(['true', '1', '*', 'proxy.example', '10.0.0.0/33', '0.0.0.0/0'])('TRUSTED_PROXIES=%s is refused', (value) => {
  expect(() => readSettings({ ...servers, TRUSTED_PROXIES: value })).toThrow('TRUSTED_PROXIES: expected addresses');
});
