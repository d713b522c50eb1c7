import { App } from 'cdk8s';
import { WorkerChart } from './chart';

const app = new App();
new WorkerChart(app, 'worker');
app.synth();
