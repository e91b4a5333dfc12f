import fs from 'node:fs';
import path from 'node:path';
import { isMap, isNode, isScalar, LineCounter, parseDocument, visit, type Document, type Node } from 'yaml';
import { AppError, codeOf, messageOf } from '@/lib/support/errors';
import { formatPath, plainMessages, problemsOf, type Problem } from './issues';
import { configSchema, type Config } from './schema';

const MAX_FILE_BYTES = 4 * 1024 * 1024;
const MAX_PROBLEMS = 10;
const QUOTE = 'put the value in quotes';

/** The parser's own messages can quote the line, and with it a password. */
const SYNTAX: Record<string, string> = {
  TAB_AS_INDENT: 'indent with spaces, not tabs',
  DUPLICATE_KEY: 'this key is given twice',
  MULTIPLE_DOCS: 'the file holds more than one YAML document',
  BAD_INDENT: 'the indentation is off, or a bracket is not closed',
  MISSING_CHAR: 'a quote, bracket, comma or ":" is missing',
  BAD_DQ_ESCAPE: 'a backslash inside double quotes starts an escape; use single quotes',
  TAG_RESOLVE_FAILED: `a value starts with "!"; ${QUOTE}`,
};

type Env = Record<string, string | undefined>;

function readText(file: string): string {
  try {
    if (fs.statSync(file).size > MAX_FILE_BYTES) throw new Error('it is larger than 4 MB');
    return new TextDecoder('utf-8', { fatal: true }).decode(fs.readFileSync(file));
  } catch (error) {
    const causes: Record<string, string> = {
      ENOENT: 'there is no such file',
      EISDIR: 'it is a directory',
      EACCES: 'permission denied',
      ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8; save it as UTF-8',
    };
    throw new AppError('invalid', `Cannot read ${file}: ${causes[codeOf(error)] ?? messageOf(error)}.`);
  }
}

/** `${VAR}` reads the environment and `$${` is a plain `${`. It runs after parsing, so a value cannot add YAML. */
function substitute(text: string, env: Env): string {
  return text.replace(/\$(\$?)\{(\w+)\}/g, (whole, escape: string, name: string) => {
    if (escape) return whole.slice(1);
    const value = env[name];
    if (value === undefined) throw new Error(`the environment variable ${name} is not set`);
    return value;
  });
}

/** Fills in variables and the PEM files that `tls` names. */
function resolve(
  value: unknown,
  at: PropertyKey[],
  context: { env: Env; dir: string; problems: Problem[] },
): unknown {
  if (Array.isArray(value)) return value.map((item, i) => resolve(item, [...at, i], context));
  if (value && typeof value === 'object') {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, resolve(item, [...at, key], context)]),
    );
  }
  if (typeof value !== 'string') return value;
  try {
    const text = substitute(value, context.env);
    const isPemFile =
      at.at(-2) === 'tls' && /^(ca|cert|key)$/.test(String(at.at(-1))) && !text.includes('-----BEGIN');
    if (isPemFile && text.length > 255) throw new Error('expected the path of a PEM file, or PEM text');
    return isPemFile ? readText(path.resolve(context.dir, text.trim())) : text;
  } catch (error) {
    context.problems.push({ path: at, message: messageOf(error) });
    return value;
  }
}

/** Where the deepest part of the path that exists is written. */
function offsetOf(document: Document, at: PropertyKey[]): number {
  for (let depth = at.length; depth > 0; depth--) {
    const parent = document.getIn(at.slice(0, depth - 1), true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === at[depth - 1])?.key
      : document.getIn(at.slice(0, depth), true);
    if (isNode(node) && node.range) return node.range[0];
  }
  return 0;
}

export function parseConfig(text: string, file: string, env: Env = process.env): Config {
  const lineCounter = new LineCounter();
  // Every scalar stays text, so that a password such as 007 or 1e3 is kept as it was typed.
  const document = parseDocument(text, { schema: 'failsafe', merge: true, lineCounter, prettyErrors: false });
  const where = (offset: number) => `${file}, line ${lineCounter.linePos(offset).line}`;
  const fail = (offset: number, message: string) => new AppError('invalid', `${where(offset)}: ${message}`);

  const [syntax] = [...document.errors, ...document.warnings];
  if (syntax) {
    if (text.includes('\u00a0'))
      throw fail(text.indexOf('\u00a0'), 'this line has a no-break space; type a plain one');
    const isBareVariable = text.slice(Math.max(0, syntax.pos[0] - 1)).startsWith('${');
    const general = `this is not valid YAML; check the indentation, and if a value holds : { } [ ] , # or @, ${QUOTE}`;
    throw fail(
      syntax.pos[0],
      isBareVariable ? 'inside { }, "${VAR}" needs quotes' : (SYNTAX[syntax.code] ?? general),
    );
  }
  visit(document, {
    Alias(_, alias, parents) {
      if (parents.includes(alias.resolve(document) as Node))
        throw fail(alias.range?.[0] ?? 0, 'this alias contains itself');
      if (!alias.resolve(document)) throw fail(alias.range?.[0] ?? 0, `a value starts with "*"; ${QUOTE}`);
    },
    // A key with nothing after it, as when all of its lines are commented out, is as good as absent.
    Pair(_, { key, value }) {
      const name = isScalar(key) ? String(key.source ?? key.value) : '';
      if (name === '<<' && isScalar(value))
        throw fail(value.range?.[0] ?? 0, '"<<" takes an alias, such as *defaults');
      // In { password: ab,cd } the rest of the password reads as a key with no value, and must not be named.
      if (value === null && isScalar(key)) {
        throw fail(
          key.range?.[0] ?? 0,
          `a word stands alone: it lacks a ": ", or it follows a comma in a value; ${QUOTE}`,
        );
      }
      if (!isScalar(value) || value.type !== 'PLAIN' || !/^(|~|null)$/.test(String(value.value ?? '')))
        return;
      if (value.anchor) throw fail(value.range?.[0] ?? 0, `a value starts with "&"; ${QUOTE}`);
      if (value.value && /password|secret/i.test(name)) return;
      // Even with nothing under it, `tls` turns TLS on.
      return name === 'tls' && !value.value ? document.createPair(key, {}) : visit.REMOVE;
    },
  });

  const problems: Problem[] = [];
  const input = resolve(document.toJS({ maxAliasCount: 10_000 }) || {}, [], {
    env,
    dir: path.dirname(file),
    problems,
  });
  if (problems.length === 0) {
    const result = configSchema.safeParse(input, { error: plainMessages });
    if (result.success) return result.data;
    problems.push(...problemsOf(result.error));
  }
  const lines = problems
    .slice(0, MAX_PROBLEMS)
    .map(({ path: at, message }) =>
      [where(offsetOf(document, at)), formatPath(at), message].filter(Boolean).join(': '),
    );
  throw new AppError('invalid', lines.join('\n'));
}

export function loadConfig(file: string | undefined): Config {
  return file ? parseConfig(readText(file).replace(/\r\n?/g, '\n'), file) : configSchema.parse({});
}
