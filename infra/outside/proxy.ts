import type { Agent } from 'node:http';

/** The proxy that the environment names for a host, if any. Node's own clients ignore these variables. */
export async function proxyFor(host: string): Promise<Agent | undefined> {
  const setting = (name: string) => [process.env[name], process.env[name.toUpperCase()]].find(Boolean);
  const proxy = setting('https_proxy') ?? setting('http_proxy');
  const exempt = setting('no_proxy')?.match(/[^\s,]+/g) ?? [];
  const covers = (rule: string) => rule === '*' || `.${host}`.endsWith(rule.replace(/^\*?\.?/, '.'));
  if (!proxy || exempt.some(covers)) return undefined;
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  return new HttpsProxyAgent(proxy);
}
