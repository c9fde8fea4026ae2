// Runs before each test file. Files share a process and its modules, so a module's own hooks would
// serve only the first file that imports it.
import { afterAll } from 'vitest';
import { removeFolders } from './folders.ts';

afterAll(removeFolders);
