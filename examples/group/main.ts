import { App } from 'cdk8s';
import { CheckoutChart } from './chart';

const app = new App();
new CheckoutChart(app, 'group');
app.synth();
