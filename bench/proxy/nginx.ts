import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { fail, findProgram, ROOT } from '@/bin/setup/shell.js';
import { tempDir } from '@/lib/testing/temp-dir';
import { makeCertificates } from '@/lib/testing/tls';
import { until } from '@/lib/testing/until';

const NGINX = findProgram(['nginx', '/usr/sbin/nginx']) ?? fail('This benchmark needs nginx.');

/** Runs the very block that docs/deploy.md shows, with only its ports and certificate changed. */
export async function startNginx(port: number, appPort: number) {
  const [dir, { file }] = [tempDir(), makeCertificates()];
  const block = /```nginx\n([^`]+)/
    .exec(fs.readFileSync(path.join(ROOT, 'docs/deploy.md'), 'utf8'))![1]!
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace(':3000', `:${appPort}`)
    .replace(/\/etc\/ssl\/ops\.(crt|key)/g, (_, ending) => file(`server.${ending}`));
  const scratch = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  fs.writeFileSync(
    path.join(dir, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
     http { access_log off; ${scratch.join(' ')} ${block} }`,
  );
  const child = spawn(NGINX, ['-p', dir, '-c', 'nginx.conf', '-e', 'stderr'], { stdio: 'inherit' });
  const exited = once(child, 'exit');
  await until('nginx to listen', async () => {
    const socket = net.connect(port, '127.0.0.1');
    await once(socket, 'connect');
    return socket.destroy();
  });
  return { stop: () => (child.kill(), exited) };
}
