import type { AnnotateRequest, Annotations } from '@forewarn/contracts';
import type { Command } from 'commander';
import { listed, repeated } from '../option-values.ts';
import { printable } from '../table.ts';

export interface AnnotationOptions {
  tag?: string[];
  untag?: string[];
  note?: string;
}

export const withFirstAnnotations = (command: Command): Command =>
  command
    .option('--tag <tag>', 'add a tag (repeatable)', repeated)
    .option('--note <text>', 'set its note');

export const withAnnotationOptions = (command: Command): Command =>
  withFirstAnnotations(command).option('--untag <tag>', 'remove a tag (repeatable)', repeated);

export const withTagFilter = (command: Command): Command =>
  command.option('--tag <tag>', 'only those with this tag (repeatable)', repeated);

/** Undefined if the options change nothing. */
export const annotateRequestOf = ({
  tag,
  untag,
  note,
}: AnnotationOptions): AnnotateRequest | undefined =>
  tag || untag || note !== undefined
    ? { addTags: listed(tag), removeTags: listed(untag), note }
    : undefined;

export const formatAnnotations = ({ tags, note }: Annotations): string =>
  [`Tags: ${tags.join(', ') || '-'}`, ...`Note: ${note ?? '-'}`.split('\n')]
    .map(printable)
    .join('\n');
