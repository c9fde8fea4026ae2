import type { Client } from '@forewarn/client';
import { ANNOTATION_LIMITS, type AnnotateRequest, type Annotations } from '@forewarn/contracts';
import { Badge, Group, TagsInput, Text, Textarea } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { useQueryParam } from '../widgets/url-state.ts';

export const Tags = ({ tags }: Pick<Annotations, 'tags'>): ReactNode =>
  tags.length > 0 && (
    <Group gap={4} aria-label="Tags" role="group">
      {tags.map((tag) => (
        <Badge key={tag} variant="default" tt="none" fw={500} maw={220} title={tag}>
          {tag}
        </Badge>
      ))}
    </Group>
  );

export const AnnotationsView = ({ tags, note }: Annotations): ReactNode => (
  <>
    <Tags tags={tags} />
    {note && (
      <Text size="sm" style={{ whiteSpace: 'pre-wrap' }}>
        {note}
      </Text>
    )}
  </>
);

interface AnnotateProps {
  of: Annotations;
  annotate(client: Client, request: AnnotateRequest): Promise<unknown>;
}

/** Sends only what its user changed, so that it undoes nothing of what others did meanwhile. */
function AnnotateForm({ of, annotate, close }: AnnotateProps & { close(): void }): ReactNode {
  const [seen] = useState(of);
  const [tags, setTags] = useState(seen.tags);
  return (
    <ChangeForm
      submit="Save"
      change={(client, { note = '' }) =>
        annotate(client, {
          addTags: tags.filter((tag) => !seen.tags.includes(tag)),
          removeTags: seen.tags.filter((tag) => !tags.includes(tag)),
          note: note === (seen.note ?? '') ? undefined : note,
        })
      }
      onDone={close}
      onCancel={close}
    >
      <TagsInput
        label="Tags"
        description="Press Enter after each."
        maxTags={ANNOTATION_LIMITS.tags}
        value={tags}
        onChange={setTags}
        data-autofocus
      />
      <Textarea
        name="note"
        label="Note"
        rows={4}
        maxLength={ANNOTATION_LIMITS.noteLength}
        defaultValue={seen.note ?? ''}
      />
    </ChangeForm>
  );
}

export const AnnotateButton = (props: AnnotateProps): ReactNode => (
  <DialogButton label="Tags and note" title="Edit the tags and the note" scope="submit">
    {(close) => <AnnotateForm {...props} close={close} />}
  </DialogButton>
);

/** The tags in the URL, as the API takes them, and the field that changes them. */
export function useTagFilter(): {
  tags: string | undefined;
  field(rows: Annotations[] | undefined): ReactNode;
} {
  const [tags, setTags] = useQueryParam('tags');
  const field = (rows: Annotations[] = []): ReactNode => (
    <TagsInput
      aria-label="With the tags"
      placeholder="With the tags…"
      size="xs"
      w={200}
      data={[...new Set(rows.flatMap((row) => row.tags))]}
      value={tags?.split(',') ?? []}
      onChange={(chosen) => setTags(chosen.join() || null)}
    />
  );
  return { tags: tags || undefined, field };
}
