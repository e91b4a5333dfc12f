import { ensureBuild } from './setup/dist.js';

await ensureBuild();
