// An alert in Slack's Block Kit. Whatever came from telemetry is in plain text, which Slack does not parse.
import type { Alert } from '@forewarn/contracts';
import { cut, factLines, factsOf } from './alert-facts.ts';

const MAX_HEADER_LENGTH = 150;
const MAX_TEXT_LENGTH = 3000;
const SIGNS = { warning: '🟠', critical: '🔴', resolved: '✅' };

/** A service named `<!channel>` must not call everyone. */
const escaped = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

const plain = (text: string, most: number = MAX_TEXT_LENGTH): object => ({
  type: 'plain_text',
  text: cut(text, most),
  emoji: false,
});

export function forSlack(alert: Alert): object {
  const { summary, service, monitor, severity, status } = alert;
  const state = status === 'firing' ? severity : status;
  const facts = factsOf(
    status === 'firing' ? alert : { ...alert, prediction: null, words: null, trace: null },
  );
  const paragraphs = [facts.evidence.map((line) => `• ${line}`), factLines(facts.story)]
    .map((lines) => lines.join('\n'))
    .filter(Boolean);
  const scores = facts.scores.map(([name, text]) => `${name}: ${text}`);
  const links = facts.links
    .map(([name, url]) => `<${escaped(url).replaceAll('|', '%7C')}|${name}>`)
    .filter((link) => link.length <= MAX_TEXT_LENGTH);
  const joined = links.join('  ·  ');
  // A query's link may fill a block by itself.
  const rows = joined && joined.length <= MAX_TEXT_LENGTH ? [joined] : links;
  const title = `${SIGNS[state]} ${state.toUpperCase()}: ${service ? `${service} (${monitor})` : monitor}`;
  const lines = [`*${state.toUpperCase()}* ${summary}`, ...paragraphs, ...scores];
  return {
    // For the notification, and for chats that take Slack's webhooks but not its blocks.
    text: `${escaped(lines.join('\n'))}\n${joined}`,
    blocks: [
      { type: 'header', text: plain(title, MAX_HEADER_LENGTH) },
      ...[summary, ...paragraphs].map((text) => ({ type: 'section', text: plain(text) })),
      ...rows.map((text) => ({ type: 'section', text: { type: 'mrkdwn', text, verbatim: true } })),
      ...(scores.length > 0 ? [{ type: 'context', elements: [plain(scores.join('  ·  '))] }] : []),
    ],
  };
}
