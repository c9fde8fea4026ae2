// What people write on an experiment or a model version. It is all of either that can change.
import { z } from 'zod';
import { InputError } from '../errors.ts';
import { textSchema } from './names.ts';

export const ANNOTATION_LIMITS = { tags: 20, tagLength: 64, noteLength: 5000 };

const tagSchema = z
  .string()
  .trim()
  .min(1)
  .max(ANNOTATION_LIMITS.tagLength)
  .regex(/^[^,\p{Cc}]*$/u, 'a tag cannot hold a comma or a control character');
const tagsSchema = z.array(tagSchema).max(ANNOTATION_LIMITS.tags);
const noteSchema = textSchema(ANNOTATION_LIMITS.noteLength).trim();

export const annotationsSchema = z.object({
  tags: z.array(z.string()),
  note: z.string().nullable(),
});
export type Annotations = z.output<typeof annotationsSchema>;

export const firstAnnotationsSchema = z.object({
  tags: tagsSchema.optional(),
  note: noteSchema.optional(),
});

/** Tags are added and removed one by one, so that two people's changes do not undo each other. */
export const annotateRequestSchema = z.strictObject({
  addTags: tagsSchema.optional(),
  removeTags: tagsSchema.optional(),
  note: noteSchema.nullable().optional().describe('Replaces the note. Null or "" removes it.'),
});
export type AnnotateRequest = z.output<typeof annotateRequestSchema>;

export const tagQuerySchema = z
  .string()
  .transform((text) => text.split(','))
  .pipe(tagsSchema)
  .optional()
  .describe('Tags with commas between. Only what has them all is listed.');

export function annotated(
  { tags, note }: Annotations,
  { addTags = [], removeTags = [], note: newNote = note }: AnnotateRequest,
): Annotations {
  const all = new Set([...tags.filter((tag) => !removeTags.includes(tag)), ...addTags]);
  if (all.size > ANNOTATION_LIMITS.tags)
    throw new InputError(
      `that makes ${all.size} tags, and the limit is ${ANNOTATION_LIMITS.tags}. Remove some.`,
    );
  return { tags: [...all], note: newNote || null };
}
