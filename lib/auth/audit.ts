import type { Db, Schema } from '@/lib/store/migrate';
import type { Actor, AuditEntry } from './types';

export const auditSchema: Schema = {
  domain: 'audit',
  steps: [
    `CREATE TABLE audit (
       id INTEGER PRIMARY KEY, at INTEGER NOT NULL, actor TEXT NOT NULL,
       action TEXT NOT NULL, target TEXT, detail TEXT NOT NULL)`,
  ],
};

export class Audit {
  constructor(private readonly db: Db) {}

  /** Call it inside the transaction of the change, so that neither is stored without the other. */
  record(actor: Pick<Actor, 'name'>, action: string, target: string | null, detail: string): void {
    this.db
      .prepare('INSERT INTO audit (at, actor, action, target, detail) VALUES (?, ?, ?, ?, ?)')
      .run(Date.now(), actor.name, action, target, detail);
  }

  /** Newest first. `next` is the `before` of the following page. */
  list({ before = Number.MAX_SAFE_INTEGER, target = null as string | null, limit = 100 } = {}) {
    const rows = this.db
      .prepare<object, AuditEntry>(
        `SELECT * FROM audit WHERE id < :before AND (:target IS NULL OR target = :target)
         ORDER BY id DESC LIMIT :limit + 1`,
      )
      .all({ before, target, limit });
    const entries = rows.slice(0, limit);
    return { entries, next: rows.length > limit ? (entries.at(-1)?.id ?? null) : null };
  }
}
