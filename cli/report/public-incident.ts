import type { Incident, Upgrade } from '../../shared/model/incident.js';

const publicUpgrade = ({ pause, unhealthyAtStart, ...rest }: Upgrade) => ({
  ...rest,
  unhealthyAtStart: unhealthyAtStart === 'not-read-yet' ? undefined : unhealthyAtStart,
  pause: pause?.state === 'lifting' ? { ...pause, ending: pause.ending.text, endingCode: pause.ending.code } : pause,
});

/** What `report -o json` prints. Scripts rely on its fields, so where a stored field has changed shape, it keeps the old one. */
export const publicIncident = (incident: Incident) => ({
  ...incident,
  upgrade: incident.upgrade && publicUpgrade(incident.upgrade),
  risks: incident.risks.map((risk) => ({ ...risk, newestPodAt: undefined })),
  actions: incident.actions.map(({ ending, outcome = ending?.outcome, ...rest }) => ({
    ...rest,
    ending: ending?.state,
    outcome: outcome?.text,
    outcomeCode: outcome?.code,
  })),
});
