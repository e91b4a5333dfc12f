import { expect, test } from 'vitest';
import * as z from 'zod';
import { ROUTES } from '@/lib/testing/routes';
import { version } from '../../package.json';
import type { RouteSpec } from './route';

function jsonSchema(schema: z.ZodType): any {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return $schema && rest;
}

function operation(path: string, { role, summary, query, body, status = 200 }: RouteSpec) {
  const { properties = {}, required = [] } = query ? jsonSchema(query) : {};
  return {
    summary,
    description: role === 'open' ? 'Needs no sign-in.' : `Needs the ${role} role.`,
    security: role === 'open' ? [] : undefined,
    parameters: [
      ...[...path.matchAll(/\[(\w+)\]/g)].map(([, name]) => ({
        name,
        in: 'path',
        required: true,
        schema: { type: 'string' },
      })),
      ...Object.entries(properties).map(([name, schema]) => ({
        name,
        in: 'query',
        required: required.includes(name),
        schema,
      })),
    ],
    requestBody: body && { content: { 'application/json': { schema: jsonSchema(body) } } },
    responses: { [status]: { description: 'Done' }, default: { $ref: '#/components/responses/Error' } },
  };
}

// `npx vitest run lib/http/openapi --update` writes the file anew.
test('docs/openapi.json is what the routes declare', async () => {
  const paths: Record<string, object> = {};
  for (const { path, load } of ROUTES.filter((route) => !route.path.includes('...')).sort((a, b) =>
    a.path < b.path ? -1 : 1,
  )) {
    const handlers = Object.entries(await load()).filter(([, handler]) => handler.spec);
    paths[path.replace(/\[(\w+)\]/g, '{$1}')] = Object.fromEntries(
      handlers.map(([method, { spec }]) => [method.toLowerCase(), operation(path, spec)]),
    );
  }
  const error = jsonSchema(z.object({ error: z.object({ code: z.string(), message: z.string() }) }));
  const document = {
    openapi: '3.1.0',
    info: { title: 'Cachescope', version },
    security: [{ bearer: [] }],
    paths,
    components: {
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } },
      responses: { Error: { description: 'Not done', content: { 'application/json': { schema: error } } } },
    },
  };
  await expect(`${JSON.stringify(document, null, 1)}\n`).toMatchFileSnapshot('../../docs/openapi.json');
});
