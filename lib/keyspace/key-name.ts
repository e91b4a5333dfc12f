import { isUtf8 } from 'node:buffer';
import { AppError } from '@/lib/support/errors';

/** A key in the API and in URLs. The empty key has the empty id. */
export function keyId(key: Buffer): string {
  return key.toString('base64url');
}

export function keyFromId(id: string): Buffer {
  const bare = id.trim().replace(/=+$/, '');
  const key = Buffer.from(bare, 'base64url');
  // Node skips what it cannot decode, which would open another key than the one that was meant.
  if (keyId(key) !== bare) throw new AppError('invalid', "A key's id is its name in base64url.");
  return key;
}

const hex = (bytes: Buffer) => bytes.toString('hex').replace(/../g, '\\x$&');

/** Characters that show as nothing or as a plain space, or that reorder the text around them. */
const HIDDEN = /\\|(?! )[\p{C}\p{Z}]/gu;
const escapeText = (text: string) =>
  text.replace(HIDDEN, (char) => (char === '\\' ? '\\\\' : hex(Buffer.from(char))));

/** Readable text stays; a backslash is doubled and any other byte is `\xNN`. No two keys get the same name. */
export function keyName(key: Buffer): string {
  if (isUtf8(key)) return escapeText(key.toString());
  let name = '';
  for (let at = 0; at < key.length;) {
    const lead = key[at]!;
    const char = key.subarray(at, at + (lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4));
    const isText = isUtf8(char);
    name += isText ? escapeText(char.toString()) : hex(char.subarray(0, 1));
    at += isText ? char.length : 1;
  }
  return name;
}

/** The reverse of `keyName`. A backslash that starts no escape stands for itself, as people type it. */
export function keyFromName(name: string): Buffer {
  const parts = name.split(/(\\\\|\\x[0-9a-fA-F]{2})/);
  return Buffer.concat(
    parts.map((part, i) =>
      i % 2 === 0
        ? Buffer.from(part)
        : part === '\\\\'
          ? Buffer.from('\\')
          : Buffer.from(part.slice(2), 'hex'),
    ),
  );
}

/** For `SCAN ... MATCH`: a glob that matches exactly these bytes. */
export function escapeGlob(bytes: Buffer): Buffer {
  return Buffer.from(bytes.toString('latin1').replace(/[\\*?[\]]/g, '\\$&'), 'latin1');
}
