import type { SignInRequest } from '@forewarn/contracts';
import { Button, Code, Group, Paper, PasswordInput, Stack, Text, Title } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import { useLocation, useNavigate } from 'react-router';
import logo from '../shell/logo.svg';
import { Problem } from '../widgets/states.tsx';
import { hasSession, signIn } from './session.ts';
import { takeWantedPage } from './wanted-page.ts';

export function SignInPage(): ReactNode {
  const { hash } = useLocation();
  const navigate = useNavigate();
  const [token, setToken] = useState('');
  const proceed = (): void => void navigate(takeWantedPage(), { replace: true });
  const { mutate, error, isPending } = useMutation({
    mutationFn: (request: SignInRequest) => signIn(request),
    onSuccess: proceed,
    // The link in the terminal is often clicked a second time.
    onError: (_, request) => void ('code' in request && hasSession() && proceed()),
  });
  useEffect(() => {
    if (!hash) return;
    mutate({ code: hash.slice(1) });
    void navigate('/sign-in', { replace: true });
  }, [hash, mutate, navigate]);

  return (
    <main className="sign-in">
      <title>Sign in · Forewarn</title>
      <Paper withBorder p="xl" w="100%" maw={420}>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            mutate({ token });
          }}
        >
          <Stack>
            <Group gap="sm">
              <img src={logo} alt="" width={32} height={32} />
              <Title order={1}>Sign in to Forewarn</Title>
            </Group>
            <Text size="sm" c="dimmed">
              Open the link that <Code>forewarn console</Code> prints, or paste a token. The
              server&apos;s own is in the file <Code>token</Code> of its data folder, by default{' '}
              <Code>.forewarn</Code>.
            </Text>
            <Problem error={error} />
            <PasswordInput
              label="Token"
              autoComplete="current-password"
              required
              value={token}
              onChange={(event) => setToken(event.currentTarget.value)}
            />
            <Button type="submit" loading={isPending}>
              Sign in
            </Button>
          </Stack>
        </form>
      </Paper>
    </main>
  );
}
