import { createTheme, type CSSVariablesResolver, type MantineThemeOverride } from '@mantine/core';

export const FONT = '"Inter Variable", system-ui, sans-serif';

/** Every colour that is read as text has a contrast of 4.5 or more on `page` and `panel`. */
export const PALETTES = {
  light: {
    page: '#f5f6f8',
    panel: '#ffffff',
    line: '#e1e4e9',
    text: '#1b1f27',
    muted: '#5a6372',
    accent: '#3b5bdb',
    ok: '#17703a',
    warning: '#965500',
    critical: '#c02626',
    fitted: '#8b3fc9',
    teal: '#0b7285',
  },
  dark: {
    page: '#101217',
    panel: '#191c23',
    line: '#2d323d',
    text: '#e4e7ec',
    muted: '#a0a8b6',
    accent: '#91a7ff',
    ok: '#5fd389',
    warning: '#f5b849',
    critical: '#ff8787',
    fitted: '#cf9bfa',
    teal: '#4fd1e5',
  },
};
export type Palette = (typeof PALETTES)['light'];

/** The names of the colours that carry a meaning. */
export type Tone = 'muted' | 'accent' | 'ok' | 'warning' | 'critical';

const variablesOf = (palette: Palette): Record<string, string> => ({
  ...Object.fromEntries(Object.entries(palette).map(([name, value]) => [`--${name}`, value])),
  '--mantine-color-body': palette.panel,
  '--mantine-color-text': palette.text,
  '--mantine-color-dimmed': palette.muted,
  '--mantine-color-placeholder': palette.muted,
  '--mantine-color-anchor': palette.accent,
  '--mantine-color-error': palette.critical,
  '--mantine-color-default-border': palette.line,
});

export const themeVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: variablesOf(PALETTES.light),
  dark: variablesOf(PALETTES.dark),
});

export const theme: MantineThemeOverride = createTheme({
  primaryColor: 'indigo',
  primaryShade: 8,
  defaultRadius: 'md',
  fontFamily: FONT,
  respectReducedMotion: true,
  colors: {
    // prettier-ignore
    dark: ['#e4e7ec', '#c3c9d3', '#a0a8b6', '#6b7484', '#373d4a', '#2d323d', '#22262f', '#191c23', '#14161c', '#101217'],
  },
  headings: {
    fontWeight: '600',
    sizes: { h1: { fontSize: '1.375rem' }, h2: { fontSize: '0.9375rem' } },
  },
});
