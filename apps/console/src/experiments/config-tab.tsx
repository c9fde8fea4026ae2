import type { Experiment } from '@forewarn/contracts';
import { SegmentedControl } from '@mantine/core';
import type { ReactNode } from 'react';
import { useOutletContext } from 'react-router';
import { formatValue } from '../format.ts';
import { ParentLink } from '../models/parent.tsx';
import { defaultsOf, KEY_SCHEMAS, meaningOf, settingOf, statedKeys } from '../runs/settings.ts';
import { DataTable } from '../widgets/data-table.tsx';
import { Panel } from '../widgets/page.tsx';
import { Empty } from '../widgets/states.tsx';
import { useQueryChoice } from '../widgets/url-state.ts';

const VIEWS = ['changed', 'all'] as const;

export function ConfigTab(): ReactNode {
  const { config } = useOutletContext<Experiment>();
  const [view, setView] = useQueryChoice('keys', VIEWS);
  const [stated, defaults] = [statedKeys(config), defaultsOf(config)];
  return (
    <Panel
      title="Config"
      actions={
        <SegmentedControl
          aria-label="Keys"
          size="xs"
          data={[...VIEWS]}
          value={view}
          onChange={setView}
        />
      }
    >
      <DataTable
        name="settings"
        rows={view === 'all' ? [...KEY_SCHEMAS.keys()] : stated}
        rowKey={(key) => key}
        pageRows={KEY_SCHEMAS.size}
        empty={<Empty title="Every key has its default" />}
        columns={[
          { title: 'Key', cell: (key) => key },
          {
            title: 'Value',
            kind: 'prose',
            cell: (key) => (
              <div style={{ maxWidth: 180, fontWeight: stated.includes(key) ? 700 : undefined }}>
                {key === 'parent' && config.parent ? (
                  <ParentLink parent={config.parent} />
                ) : (
                  formatValue(settingOf(config, key))
                )}
              </div>
            ),
          },
          {
            title: 'Default',
            cell: (key) =>
              stated.includes(key)
                ? formatValue(settingOf(key.includes('.') ? defaults : defaultsOf({}), key))
                : '',
          },
          {
            title: 'Meaning',
            kind: 'prose',
            cell: (key) => <span className="muted">{meaningOf(key)}</span>,
          },
        ]}
      />
    </Panel>
  );
}
