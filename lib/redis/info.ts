/** Reads `a=1,b=2`, the form of `db0`, `slave0`, `cmdstat_*` and `errorstat_*` lines. */
export function parsePairs(text: string): Record<string, string | undefined> {
  return Object.fromEntries(text.split(',').map((pair) => pair.split('=', 2)));
}

/** Servers write -1 or N/A for what they do not know. */
export function toCount(text: string | null | undefined): number | null {
  const value = text ? Number(text) : NaN;
  return Number.isFinite(value) && value >= 0 ? value : null;
}

export interface DatabaseSize {
  db: number;
  keys: number;
  withTtl: number;
}

/**
 * An INFO reply. A poll needs a fifth of its lines, so fields are looked up in the text when asked for.
 * An odd line elsewhere can then never fail a poll.
 */
export class Info {
  constructor(readonly raw: string) {}

  text(name: string): string | null {
    const { raw } = this;
    for (let at = raw.indexOf(name); at >= 0; at = raw.indexOf(name, at + 1)) {
      const start = at + name.length + 1;
      if (raw[start - 1] !== ':' || (at > 0 && raw[at - 1] !== '\n')) continue;
      const end = raw.indexOf('\n', start);
      return raw.slice(start, end < 0 ? undefined : end).trim();
    }
    return null;
  }

  number(name: string): number | null {
    return toCount(this.text(name));
  }

  hasSection(title: string): boolean {
    return this.raw.includes(`# ${title}\r`) || this.raw.includes(`# ${title}\n`);
  }

  /** The databases that hold keys, or null if the server does not say. */
  databases(): DatabaseSize[] | null {
    const start = this.raw.indexOf('# Keyspace');
    const lines = [...this.raw.slice(Math.max(0, start)).matchAll(/^db(\d+):(.*)/gm)];
    if (start < 0 && lines.length === 0) return null;
    return lines.flatMap(([, db, fields = '']) => {
      const { keys, expires } = parsePairs(fields);
      const count = toCount(keys);
      return count ? [{ db: Number(db), keys: count, withTtl: toCount(expires) ?? 0 }] : [];
    });
  }

  get role(): 'primary' | 'replica' | null {
    const role = this.text('role');
    return role === null ? null : /^(slave|replica)/.test(role) ? 'replica' : 'primary';
  }

  /** `standalone`, `cluster` or `sentinel`. */
  get mode(): string | null {
    return this.text('redis_mode') ?? this.text('server_mode');
  }

  /** Servers that imitate Redis also send a `redis_version`, so theirs is looked for first. */
  get server(): { product: string; version: string | null } {
    for (const product of ['Valkey', 'Dragonfly', 'Garnet']) {
      const version = this.text(`${product.toLowerCase()}_version`);
      if (version) return { product, version: version.replace(/^df-v/, '') };
    }
    return { product: 'Redis', version: this.text('redis_version') };
  }
}
