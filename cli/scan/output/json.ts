import type { Report } from '../report.js';

/** The output may be tens of megabytes. Small batches are freed cheaply, by the young generation's collector. */
const BATCH = 50;
const [OPENING, CLOSING] = ['{\n  "findings": [', '\n  ]\n}'];

const indented = (value: object) => JSON.stringify(value, undefined, 2);

/** One JSON object, in parts. */
export function* renderJson(report: Report): Generator<string> {
  const { findings, accepted, forecasts, plan, complete, problems, notes } = report;
  yield OPENING;
  for (let at = 0; at < findings.length; at += BATCH) {
    if (at > 0) yield ',';
    yield indented({ findings: findings.slice(at, at + BATCH) }).slice(OPENING.length, -CLOSING.length);
  }
  const rest = { accepted, forecasts: forecasts.length > 0 ? forecasts : undefined, plan, complete, problems, notes };
  yield `${findings.length > 0 ? '\n  ' : ''}],${indented(rest).slice(1)}\n`;
}
