import * as z from 'zod';
import { name } from '@/lib/config/units';
import type { Schema } from '@/lib/store/migrate';

export const authSchema: Schema = {
  domain: 'auth',
  steps: [
    `CREATE TABLE users (
       name TEXT PRIMARY KEY COLLATE NOCASE, role TEXT NOT NULL, hash TEXT NOT NULL, created_at INTEGER NOT NULL);
     CREATE TABLE sign_ins (
       digest BLOB PRIMARY KEY, user TEXT NOT NULL COLLATE NOCASE REFERENCES users ON DELETE CASCADE,
       expires_at INTEGER NOT NULL);
     CREATE TABLE api_tokens (name TEXT PRIMARY KEY, digest BLOB NOT NULL UNIQUE, created_at INTEGER NOT NULL);`,
  ],
};

export const role = z.enum(['viewer', 'admin']);
export const password = z.string().max(1024);
export const newPassword = password.min(8, 'a password has at least 8 characters');
export const username = name;
