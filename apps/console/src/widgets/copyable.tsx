import { Button, Code, CopyButton, Stack } from '@mantine/core';
import type { ReactNode } from 'react';

/** Browsers give a page the clipboard only over HTTPS or on localhost. Elsewhere, one click selects it all. */
export const Copyable = ({ text }: { text: string }): ReactNode => (
  <Stack gap={6} align="flex-start">
    <Code block w="100%" style={{ whiteSpace: 'pre-wrap', userSelect: 'all' }}>
      {text}
    </Code>
    {isSecureContext && (
      <CopyButton value={text}>
        {({ copied, copy }) => (
          <Button size="xs" variant="default" onClick={copy}>
            {copied ? 'Copied' : 'Copy'}
          </Button>
        )}
      </CopyButton>
    )}
  </Stack>
);
