import path from 'node:path';
import { expect, test } from 'vitest';
import { started } from '@/lib/testing/cleanup';
import { startTestRuntime } from '@/lib/testing/runtime';
import { startServer } from '@/lib/testing/servers';
import { tempDir } from '@/lib/testing/temp-dir';
import { backUp } from './backup';

test('the backup of a running instance starts with its targets, their secrets and their history', async () => {
  const server = await started(startServer({ requirepass: 'pw' }));
  const running = await started(startTestRuntime());
  await running.api('POST', '/targets', { name: 't', url: server.url, password: 'pw' });
  const times = (await running.nextPolls('t', 3)).map(({ at }) => at);
  running.runtime.history.flush();
  const dataDir = path.join(tempDir(), 'backup');
  backUp(running.dataDir, dataDir);
  expect(() => backUp(running.dataDir, dataDir)).toThrow('not empty');

  const restored = await started(startTestRuntime({}, { dataDir }));
  await restored.untilTarget('t');
  expect((await restored.api('GET', '/targets/t/series')).body.t).toEqual(expect.arrayContaining(times));
});
