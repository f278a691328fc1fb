import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { LRUCache } from '../data/lru-cache.js';
import proxyAddr from 'proxy-addr';

/** In characters of addresses. Parsing one costs about as much as the rest of admission. */
const MAX_REMEMBERED = 1024 * 1024;

/** An address, a CIDR range, or one of proxy-addr's names for a kind of address, such as `loopback`. */
export function isProxyRange(range: string): boolean {
  // The library would also take a bare number, which elsewhere means a count of hops, for an address.
  if (!/^[a-z]+$/.test(range) && !isIP(range.split('/')[0]!)) return false;
  try {
    proxyAddr.compile(range);
    return true;
  } catch {
    return false;
  }
}

/** Some proxies add the client's port, which would make each connection a caller of its own. */
function withoutPort(address: string): string {
  return address.replace(/^(?:\[(.+)\]|([\d.]+))(?::\d+)?$/, '$1$2');
}

/** One subscriber to IPv6 gets a whole /64, and can send from any address in it. */
function networkOf(address: string): string | undefined {
  if (!ipaddr.isValid(address)) return undefined;
  const parsed = ipaddr.process(address);
  if (parsed.kind() === 'ipv4') return parsed.toString();
  return `${parsed.toNormalizedString().split(':', 4).join(':')}::/64`;
}

/**
 * Gives a function that says where a request comes from. Anyone can send `X-Forwarded-For`, so it is read from its end,
 * and only as far as it was written by trusted proxies.
 */
export function addressReader(trustedProxies: readonly string[]): (request: IncomingMessage) => string {
  const isTrusted = proxyAddr.compile([...trustedProxies]);
  const known = new LRUCache<string, string>({ maxSize: MAX_REMEMBERED, sizeCalculation: (_, key) => key.length });
  return (request) => {
    const peer = request.socket.remoteAddress;
    if (!peer) return 'an unknown address';
    const forwarded = trustedProxies.length > 0 && request.headers['x-forwarded-for'];
    const key = forwarded ? `${peer} ${String(forwarded)}` : peer;
    let address = known.get(key);
    if (address === undefined) {
      const client = proxyAddr(request, (hop, index) => isTrusted(withoutPort(hop), index));
      known.set(key, (address = networkOf(withoutPort(client)) ?? networkOf(peer) ?? peer));
    }
    return address;
  };
}
