import { isAlarm, type CaseReplay } from '@forewarn/contracts';
import { Group, Select, Slider, Text } from '@mantine/core';
import { groups } from 'd3-array';
import { useState, type ReactNode } from 'react';
import { inForceAt } from '../charts/holes.ts';
import { RiskChart } from '../charts/risk-chart.tsx';
import { incidentMarks } from '../charts/time-marks.ts';
import { describeCase, ROLE_NAMES } from '../datasets/case-words.ts';
import { formatClock } from '../format.ts';
import { EvidencePanel, SuspectsPanel } from '../live/suspects.tsx';
import { FIXED, useApi } from '../session/queries.ts';
import { Columns } from '../widgets/columns.tsx';
import { Panel } from '../widgets/page.tsx';
import { Loaded, Notice } from '../widgets/states.tsx';
import { useQueryChange, useQueryParam } from '../widgets/url-state.ts';
import { Evaluated, type EvaluatedProps } from './evaluated.tsx';

function Replay({ replay: { case: shown, predictions } }: { replay: CaseReplay }): ReactNode {
  const [at, setAt] = useQueryParam('at');
  // Browsers limit how often the URL may change, so it follows the slider only once that rests.
  const [dragged, setDragged] = useState<number>();
  const startMs = Date.parse(shown.incident?.start ?? shown.from);
  const firstAlarm = predictions.find(
    ({ state, time }) => isAlarm(state) && Date.parse(time) >= startMs,
  );
  const resting = (at ? inForceAt(predictions, at) : firstAlarm) ?? predictions.at(-1)!;
  const prediction = dragged === undefined ? resting : predictions[dragged]!;
  return (
    <>
      <Panel
        title="Replay"
        about="Each score is from the telemetry up to its own time, with no knowledge of the fault."
      >
        <RiskChart
          predictions={predictions}
          fromMs={Date.parse(shown.from)}
          toMs={Date.parse(shown.to)}
          marks={incidentMarks(shown.incident)}
          picked={prediction.time}
          onPick={setAt}
        />
        <Slider
          thumbLabel="Time"
          mt="sm"
          ml={22}
          mr={10}
          size="sm"
          max={predictions.length - 1}
          value={predictions.indexOf(prediction)}
          label={(index) => formatClock(predictions[index]!.time)}
          onChange={setDragged}
          onChangeEnd={(index) => {
            setAt(predictions[index]!.time);
            setDragged(undefined);
          }}
        />
      </Panel>
      <Columns least={340}>
        <SuspectsPanel prediction={prediction} />
        <EvidencePanel prediction={prediction} />
      </Columns>
    </>
  );
}

function ReplayView({ experiment, evaluation: { cases } }: EvaluatedProps): ReactNode {
  const change = useQueryChange();
  const unseen = cases.filter(({ role }) => role !== 'train');
  const name =
    useQueryParam('case')[0] ??
    (unseen.find(({ incident }) => incident?.failure) ?? cases[0]!).name;
  const chosen = cases.find((c) => c.name === name);
  const replay = useApi('replayCase', [experiment.id, name], FIXED);
  const byRole = groups(
    [...unseen, ...cases.filter(({ role }) => role === 'train')],
    ({ role }) => ROLE_NAMES[role],
  );
  return (
    <>
      <Group>
        <Select
          aria-label="Case"
          w={340}
          searchable
          allowDeselect={false}
          data={byRole.map(([group, some]) => ({ group, items: some.map((c) => c.name) }))}
          value={name}
          onChange={(picked) => change({ case: picked, at: null })}
        />
        <Text size="sm" c="dimmed" flex="1 1 300px">
          {chosen && describeCase(chosen)}
        </Text>
      </Group>
      {chosen?.role === 'train' && (
        <Notice tone="warning">
          The model was trained on this case, so its replay flatters it.
        </Notice>
      )}
      <Loaded query={replay} height={420}>
        {(data) => <Replay replay={data} />}
      </Loaded>
    </>
  );
}

export const ReplayTab = (): ReactNode => <Evaluated View={ReplayView} />;
