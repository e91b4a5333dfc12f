import { Command } from 'commander';
import { addReplay } from './replay';
const p = new Command(); addReplay(p);
await p.parseAsync(process.argv.slice(2), {from:'user'}).catch(e=>{ if(e.name!=='AppError') throw e; console.error('cachescope: '+e.message); process.exitCode=1});
