import { LOG_KINDS } from '../kinds.ts';
import type { TemplateCount } from '../recording.ts';
import type { Level, LogLine } from '../records.ts';
import { Cells, type Aggregator } from './bins.ts';
import { classify } from './log-message.ts';

export interface CountedLines {
  service: string;
  timeSeconds: number;
  level: Level;
  template: number;
  lines: number;
}

/** Counts each service's lines by level and by template. */
export function logCounter(
  stepSeconds: number,
  note: (text: string) => void,
): Aggregator<LogLine> & { addCounted(counted: CountedLines): void } {
  const cells = new Cells(stepSeconds, () => ({
    levels: { info: 0, warning: 0, error: 0 },
    templates: new Map<number, number>(),
  }));

  function addCounted({ service, timeSeconds, level, template, lines }: CountedLines): void {
    const { levels, templates } = cells.at(service, timeSeconds);
    levels[level] += lines;
    if (!templates.has(template)) cells.grow();
    templates.set(template, (templates.get(template) ?? 0) + lines);
  }

  return {
    addCounted,

    add(line) {
      const tally = cells.tally(line.service);
      tally.records++;
      if (Number.isNaN(line.timeSeconds)) {
        tally.skipped++;
        return note('log lines with no time skipped');
      }
      const { level, template } = classify(line);
      addCounted({
        service: line.service,
        timeSeconds: line.timeSeconds,
        level,
        template,
        lines: 1,
      });
    },

    finish() {
      const counts: TemplateCount[] = [];
      const values = cells.summarise(({ levels, templates }, service, timeSeconds) => {
        for (const [template, lines] of [...templates].toSorted(([a], [b]) => a - b))
          counts.push({ timeSeconds, service, template, perSecond: lines / stepSeconds });
        const { info, warning, error } = levels;
        return [info + warning + error, warning, error].map((lines) => lines / stepSeconds);
      });
      return {
        modality: 'logs',
        kinds: [LOG_KINDS.lines, LOG_KINDS.warnings, LOG_KINDS.errors].map((kind) => [kind, 0]),
        values,
        tallies: cells.tallies,
        templates: counts.toSorted((a, b) => a.timeSeconds - b.timeSeconds),
      };
    },
  };
}
