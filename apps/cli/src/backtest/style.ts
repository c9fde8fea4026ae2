/** Warnings and criticals differ in lightness as well as in hue, and are also named in words. */
export const STYLE: string = `
:root { color-scheme: light dark; --ink: #1c2128; --soft: #57606a; --line: #d8dee4; --paper: #fff; --card: #f6f8fa;
  --link: #0550ae; --warning: #e69f00; --critical: #b42318; --team: #6e4bb8; --curve: #0b6bb0; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6edf3; --soft: #9da7b3; --line: #343b44; --paper: #0d1117; --card: #161b22;
    --link: #79b8ff; --warning: #e6b422; --critical: #f85149; --team: #b49cf0; --curve: #6cb6ff; }
}
body { margin: 0 auto; max-width: 1140px; padding: 24px 20px 64px; font: 15px/1.5 system-ui, sans-serif;
  color: var(--ink); background: var(--paper); overflow-wrap: anywhere; }
h1 { font-size: 26px; margin: 0; } h2 { font-size: 19px; margin: 36px 0 8px; } h3 { font-size: 16px; margin: 0; }
a { color: var(--link); } p { margin: 6px 0; } .soft, figcaption, dt, th { color: var(--soft); }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(190px, 1fr)); gap: 12px; margin: 20px 0; }
.tiles div, article { background: var(--card); border: 1px solid var(--line); border-radius: 8px; padding: 12px 16px; }
.tiles b { display: block; font-size: 26px; line-height: 1.2; }
article { margin: 12px 0; border-left: 4px solid var(--warning); break-inside: avoid; }
article.critical { border-left-color: var(--critical); } article:target { outline: 2px solid var(--link); }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 16px; margin: 8px 0; } dd { margin: 0; grid-column: 2; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(250px, 100%), 1fr)); gap: 8px 16px; }
figure { margin: 0; } figcaption { font-size: 13px; }
.wide { overflow-x: auto; } .timeline { min-width: 800px; }
@media (min-width: 860px) { .if-narrow { display: none; } }
table { border-collapse: collapse; width: 100%; overflow-wrap: normal; }
th, td { text-align: left; padding: 5px 16px 5px 0; border-bottom: 1px solid var(--line); } th { font-weight: 500; }
svg { display: block; width: 100%; } svg text { font-size: 12px; fill: var(--soft); }
.timeline text { font-size: 12px; } .timeline .name { fill: var(--ink); } .timeline .heading { fill: var(--ink); font-weight: 600; }
svg path { fill: none; } .grid { stroke: var(--line); } .limit { stroke: var(--critical); stroke-dasharray: 4 3; }
.moment { stroke: var(--team); stroke-dasharray: 2 2; }
.curve { stroke: var(--curve); stroke-width: 1.4; stroke-linecap: round; stroke-linejoin: round; }
rect.warning, i.warning { fill: var(--warning); background: var(--warning); }
rect.critical, i.critical { fill: var(--critical); background: var(--critical); }
rect.team, i.team { fill: var(--team); background: var(--team); }
rect.unknown, i.unknown { fill: var(--line); background: var(--line); }
.chart rect { opacity: 0.16; } i { display: inline-block; width: 11px; height: 11px; margin: 0 5px 0 14px; }
`;
