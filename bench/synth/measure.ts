// One synth in a process of its own. It is measured from the first construct to the last file; loading modules is left
// out.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { ApiObject, ApiObjectProps, App, Chart } from 'cdk8s';
import { addService } from './app';

export interface Job {
  readonly side: 'mesh' | 'plain';
  readonly services: number;
  readonly charts: number;
  readonly outdir: string;
  /** The file in which the mesh side leaves each chart's objects for the plain side. */
  readonly objects: string;
}

export interface Cost {
  readonly cpuSeconds: number;
  readonly wallSeconds: number;
  /** The process's peak resident memory. */
  readonly megabytes: number;
}

const job = JSON.parse(process.argv[2]) as Job;
const objects = job.side === 'plain' ? (JSON.parse(readFileSync(job.objects, 'utf8')) as ApiObjectProps[][]) : [];
const start = { cpu: process.cpuUsage(), wall: performance.now() };

const app = new App({ outdir: job.outdir });
const charts = Array.from({ length: job.charts }, (_, i) => new Chart(app, `team-${i}`, { namespace: `team-${i}` }));
if (job.side === 'mesh') for (let i = 0; i < job.services; i++) addService(charts[i % job.charts], `service-${i}`);
else charts.forEach((chart, i) => objects[i].forEach((object, j) => new ApiObject(chart, `object-${j}`, object)));
app.synth();

const { user, system } = process.cpuUsage(start.cpu);
const cost: Cost = {
  cpuSeconds: (user + system) / 1e6,
  wallSeconds: (performance.now() - start.wall) / 1000,
  megabytes: process.resourceUsage().maxRSS / 1024,
};
console.log(JSON.stringify(cost));

if (!existsSync(job.objects)) {
  const written = charts.map((chart) =>
    chart.node
      .findAll()
      .filter(ApiObject.isApiObject)
      .map((object) => object.toJson()),
  );
  writeFileSync(job.objects, JSON.stringify(written));
}
